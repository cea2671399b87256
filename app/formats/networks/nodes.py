"""What XDSL and BIF share: nodes, the identifiers that stand for their ids, and pgmpy's model of them."""

import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.formats.errors import FormatError, quoted

STATES = ("E", "F", "A", "N")

MAX_NODES = 10_000
MAX_PROBABILITIES = 2_000_000

# Editors take only a letter followed by letters, digits and underscores. Any other character becomes
# _xHEX_, and so does an underscore that would be mistaken for the start of that.
_UNSAFE = re.compile(r"[^A-Za-z0-9_]|_(?=x[0-9a-f]*[^A-Za-z0-9])")
_ESCAPE = re.compile(r"_x([0-9a-f]{1,6})_")
_KEYWORDS = {"default", "discrete", "network", "probability", "property", "table", "type", "variable"}
_LEAD = "id_x_"
_HIDDEN = "hidden_x_"


class Node(NamedTuple):
    id: str
    parents: tuple[str, ...]
    table: NDArray[np.float64]
    """A row of E, F, A, N for each combination of the parents' states, the last changing fastest."""
    title: str | None = None
    hidden: bool = False
    """Not an item: it only combines some of an item's prerequisites."""


class Declaration(NamedTuple):
    """A node as a file has it."""

    states: Sequence[str]
    parents: Sequence[str]
    probabilities: int


def identifier(text: str, *, hidden: bool = False) -> str:
    """A name that every editor accepts. It holds the whole id, since editors drop everything else."""
    escaped = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):x}_", text)
    if hidden:
        return _HIDDEN + escaped
    return escaped if escaped[0].isalpha() and escaped not in _KEYWORDS else _LEAD + escaped


def id_of(name: str) -> str:
    """Undoes `identifier`. A name that it cannot have made is an id as it stands."""
    hidden = name.startswith(_HIDDEN)
    text = _ESCAPE.sub(
        lambda found: chr(min(int(found[1], 16), sys.maxunicode)),
        name.removeprefix(_HIDDEN if hidden else _LEAD),
    )
    return text if text and identifier(text, hidden=hidden) == name else name


def check_counts(*, nodes: int, probabilities: int) -> None:
    for count, limit, what in (
        (nodes, MAX_NODES, "nodes"),
        (probabilities, MAX_PROBABILITIES, "probabilities"),
    ):
        if count > limit:
            raise FormatError(f"A network file may hold at most {limit:,} {what}.")


def check_declarations(declared: Mapping[str, Declaration]) -> None:
    if not declared:
        raise FormatError("The file has no nodes. A network file is XDSL or BIF.")
    check_counts(nodes=len(declared), probabilities=sum(node.probabilities for node in declared.values()))
    for name, (states, parents, probabilities) in declared.items():
        node = f"Node {quoted(name)}"
        if sorted(state.upper() for state in states) != sorted(STATES):
            raise FormatError(f"{node} has the states {quoted(', '.join(states))}. Name them E, F, A and N.")
        if unknown := [parent for parent in parents if parent not in declared]:
            raise FormatError(f"{node} has the parent {quoted(unknown[0])}, which is not in the file.")
        if probabilities != 4 ** (len(parents) + 1):
            raise FormatError(
                f"{node} has {probabilities} probabilities. It needs four for each combination of the "
                f"states of its {len(parents)} parents."
            )


def to_node(name: str, declared: Mapping[str, Declaration], values: ArrayLike, *, turned: bool) -> Node:
    """`values` have the node's own state changing fastest, and all states in the file's order.

    If `turned`, the first parent changes fastest, not the last.
    """
    family = [*declared[name].parents, name]
    table = np.asarray(values, dtype=float).reshape([len(STATES)] * len(family))
    if turned:
        table = table.transpose([*reversed(range(len(family) - 1)), -1])
    for axis, member in enumerate(family):
        listed = [state.upper() for state in declared[member].states]
        table = table.take([listed.index(state) for state in STATES], axis=axis)
    parents = tuple(id_of(parent) for parent in declared[name].parents)
    hidden = name.startswith(_HIDDEN) and id_of(name) != name
    return Node(id_of(name), parents, table.reshape(-1, len(STATES)), hidden=hidden)


def to_pgmpy(nodes: Sequence[Node], *, name: str) -> Any:
    check_counts(nodes=len(nodes), probabilities=sum(node.table.size for node in nodes))
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    names = {node.id: identifier(node.id, hidden=node.hidden) for node in nodes}
    model = DiscreteBayesianNetwork()
    model.name = identifier(name)
    for node in nodes:
        own, parents = names[node.id], [names[parent] for parent in node.parents]
        model.add_node(own)
        model.add_edges_from([(parent, own) for parent in parents])
        states = {member: list(STATES) for member in (own, *parents)}
        # add_cpds would compare each table's name with every earlier one's.
        model.cpds.append(TabularCPD(own, 4, node.table.T, parents, [4] * len(parents), state_names=states))
    return model
