"""BIF, the text format for Bayesian networks (version 0.15).

pgmpy only writes it. Its reader depends on where lines break, confuses names that differ in case or
hold a keyword, and passes over what it does not understand.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from app.formats.errors import FormatError, quoted
from app.formats.networks.nodes import Declaration, Node, check_counts, check_declarations, to_node, to_pgmpy

# No pattern here backtracks, and an unclosed comment runs to the end, so the time is linear.
_COMMENT_OR_STRING = re.compile(r'//[^\n]*+|/\*.*?(?:\*/|\Z)|"([^"]*+)"', re.DOTALL)
_PROPERTY = re.compile(r"(?<=[{;])\s*+property\s[^;]*+(?:;|\Z)")
_BLOCK = re.compile(
    r"""\s*+(?:
        network\b[^{}]*+\{\s*+\}
      | variable\s(?P<name>[^{}]++)\{
            \s*+type\s++discrete\s*+\[\s*+\d++\s*+\]\s*+\{(?P<states>[^{}]*+)\}[\s;]*+\}
      | probability\s*+\((?P<family>[^(){}]++)\)\s*+\{(?P<rows>[^{}]*+)\}
    )""",
    re.VERBOSE,
)
_ROW = re.compile(r"\s*+(?:table\b|\((?P<states>[^()]*+)\))(?P<numbers>.*)", re.DOTALL)
_NUMBER = re.compile(r"[+-]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?+[0-9]++)?+")
_WORD = re.compile(r"[^\s,|]++")

Row = tuple[list[str], list[str]]
"""The parents' states, or none for a whole table, and the numbers."""


def read_bif(text: str, *, turned: bool) -> list[Node]:
    states: dict[str, list[str]] = {}
    parents: dict[str, list[str]] = {}
    rows: dict[str, list[Row]] = {}
    for block in _blocks(text):
        if block["name"]:
            name, known = block["name"].strip(), states
            found = _WORD.findall(block["states"])
        elif block["family"]:
            (name, *found), known = _family(block["family"]), parents
            rows[name] = [_row(name, row) for row in block["rows"].split(";") if row.strip()]
        else:
            continue
        if name in known:
            raise FormatError(f"Node {quoted(name)} is in the file twice.")
        known[name] = found
        check_counts(nodes=len(known), probabilities=0)
    if odd := sorted(states.keys() ^ parents.keys()):
        raise FormatError(f"Node {quoted(odd[0])} needs both a variable block and a probability block.")
    declared = {
        name: Declaration(states[name], parents[name], sum(len(numbers) for _, numbers in rows[name]))
        for name in states
    }
    check_declarations(declared)
    return [to_node(name, declared, _table(name, declared, rows[name]), turned=turned) for name in declared]


def write_bif(nodes: Sequence[Node], *, name: str) -> bytes:
    model = to_pgmpy(nodes, name=name)
    from pgmpy.readwrite import BIFWriter

    return str(BIFWriter(model)).encode()


def _blocks(text: str) -> Iterator[re.Match[str]]:
    # A string is a name, or part of a property, where a semicolon must not end the property early.
    text = _COMMENT_OR_STRING.sub(lambda found: f" {(found[1] or '').replace(';', ' ')} ", text)
    text = _PROPERTY.sub("", text).rstrip()
    position = 0
    while position < len(text):
        if not (block := _BLOCK.match(text, position)):
            raise FormatError(
                f"The file is neither XDSL nor BIF, from {quoted(text[position:].lstrip())} on."
            )
        position = block.end()
        yield block


def _family(text: str) -> list[str]:
    """Either `child | parent, parent`, where names may hold spaces, or the older `child parent parent`."""
    child, bar, parents = text.partition("|")
    if bar:
        return [child.strip(), *(parent.strip() for parent in parents.split(",") if parent.strip())]
    return _WORD.findall(text) or [""]


def _row(name: str, text: str) -> Row:
    row = _ROW.fullmatch(text)
    numbers = _WORD.findall(row["numbers"]) if row else []
    if not row or not numbers or not all(map(_NUMBER.fullmatch, numbers)):
        raise FormatError(
            f"Node {quoted(name)} has the row {quoted(text.strip())}. A row is the word table, or the "
            "parents' states in brackets, and then numbers."
        )
    return _WORD.findall((row["states"] or "").upper()), numbers


def _table(name: str, declared: Mapping[str, Declaration], rows: Sequence[Row]) -> NDArray[np.float64]:
    """A row for each combination of the parents' states. A whole `table` lists them column by column."""
    states, parents, _ = declared[name]
    if len(rows) == 1 and not rows[0][0]:
        return np.array(rows[0][1], dtype=float).reshape(len(states), -1).T
    by_states = {tuple(given): row for given, row in rows if len(row) == len(states)}
    combinations = list(product(*([state.upper() for state in declared[p].states] for p in parents)))
    if by_states.keys() != set(combinations):
        raise FormatError(
            f"Node {quoted(name)} needs one row of four numbers for each mix of its parents' states."
        )
    return np.array([by_states[given] for given in combinations], dtype=float)
