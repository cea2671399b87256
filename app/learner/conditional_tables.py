"""The course's Bayesian network: an expert's tables as given, and derived ones for the other items."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from app.inference import CompiledNetwork, Network, compile_network
from app.inference.jit import kernel
from app.learner.course import Item, check_items, direct_prerequisites, teaching_order
from app.learner.parameters import Floats as Floats
from app.learner.vectors import affine, load, normalised, over, plus, store, times

LEVELS = np.array([3.0, 2.0, 1.0, 0.0])  # Of E, F, A and N.
EVEN = np.full(4, 0.25)

# A derived table has at most this many parents. Hidden nodes combine any more.
MOST_PARENTS = 3

# How fast a state gets unlikely with its squared distance from what the prerequisites support.
# Running ahead of one's prerequisites is rarer than lagging behind them.
AHEAD, BEHIND = 0.45, 0.15
# A hidden node only summarises its parents, so it follows them closely.
SUMMARY = 2.0


@dataclass(frozen=True, slots=True, eq=False)
class Structure:
    """What follows from the items alone. Nodes are the items, sorted by id, and then the hidden nodes."""

    items: tuple[str, ...]
    item_index: dict[str, int]
    node_names: tuple[str, ...]
    prerequisites: tuple[tuple[int, ...], ...]  # Of each item, as the author listed them.
    parents: tuple[tuple[int, ...], ...]  # Of each node, in the network.
    order: tuple[int, ...]  # Parents first.
    expert_tables: dict[int, Floats]
    linked: NDArray[np.bool_]  # Whether an item has a parent or a child.


@lru_cache(maxsize=32)
def course_structure(items: tuple[Item, ...]) -> Structure:
    """Check the items, which come sorted by id, and lay out their network."""
    check_items(items)
    names = [item.id for item in items]
    index = {name: position for position, name in enumerate(names)}
    listed = tuple(tuple(index[name] for name in dict.fromkeys(item.prerequisites)) for item in items)
    parents = direct_prerequisites(listed)
    expert_tables = {}
    for position, item in enumerate(items):
        if item.table is not None:
            table = np.array(item.table, dtype=float)
            expert_tables[position] = table / table.sum(axis=1, keepdims=True)
            parents[position] = listed[position]
            continue
        first_hidden = len(parents)
        parents[position] = _combine(parents[position], nodes=parents)
        for number in range(1, len(parents) - first_hidden + 1):
            name = f"{item.id} (prerequisites {number})"
            while name in index:
                name += "'"
            names.append(name)
    linked = np.array([bool(before) for before in parents], dtype=bool)
    linked[[parent for before in parents for parent in before]] = True
    return Structure(
        items=tuple(index),
        item_index=index,
        node_names=tuple(names),
        prerequisites=listed,
        parents=tuple(parents),
        order=tuple(teaching_order(parents)),
        expert_tables=expert_tables,
        linked=linked[: len(items)],
    )


def course_network(structure: Structure, *, priors: Floats, strengths: Floats) -> CompiledNetwork:
    """The compiled network. `priors` (items, 4) and `strengths` (items,) shape the derived tables."""
    tables = derive_tables(structure, priors=priors, strengths=strengths)
    return _compiled(structure.parents).with_tables(tables)


def derive_tables(structure: Structure, *, priors: Floats, strengths: Floats) -> tuple[Floats, ...]:
    """Every node's table. A derived one is scaled to its item's prior, lest depth drag items down."""
    count = len(structure.parents)
    tables: list[Floats] = [EVEN] * count
    marginals = np.empty((count, 4))
    for node in structure.order:
        weights = _independent(marginals[list(structure.parents[node])])
        if node in structure.expert_tables:
            tables[node] = structure.expert_tables[node]
            marginals[node] = weights @ tables[node]
            continue
        width = len(structure.parents[node])
        if node < len(structure.items):
            shape, marginals[node] = -strengths[node] * _strain(width, AHEAD, BEHIND), priors[node]
        else:
            shape, marginals[node] = -_strain(width, SUMMARY, SUMMARY), EVEN
        tables[node] = np.exp(shape)
        _scale(tables[node], weights, marginals[node])
    return tuple(tables)


@lru_cache(maxsize=32)
def _compiled(parents: tuple[tuple[int, ...], ...]) -> CompiledNetwork:
    flat = tuple(np.full((4 ** len(before), 4), 0.25) for before in parents)
    return compile_network(Network(parents=parents, tables=flat))


def _combine(parents: tuple[int, ...], *, nodes: list[tuple[int, ...]]) -> tuple[int, ...]:
    """Append a balanced tree of hidden nodes over `parents` to `nodes`, and return the top of the tree."""
    while len(parents) > MOST_PARENTS:
        groups = np.array_split(parents, -(-len(parents) // MOST_PARENTS))
        parents = tuple(range(len(nodes), len(nodes) + len(groups)))
        nodes.extend(tuple(group.tolist()) for group in groups)
    return parents


def _independent(marginals: Floats) -> Floats:
    """The chance of each row of a table, taking the parents as independent."""
    weights = np.ones(1)
    for marginal in marginals:
        weights = np.outer(weights, marginal).ravel()
    return weights


@cache
def _strain(width: int, ahead: float, behind: float) -> Floats:
    """(rows, 4): how far each state is from the midpoint of the weakest and the mean prerequisite."""
    if width == 0:
        return np.zeros((1, 4))
    rows = np.array(list(product(LEVELS, repeat=width)))
    distance = LEVELS - (rows.min(axis=1) + rows.mean(axis=1))[:, None] / 2
    return np.asarray(np.where(distance > 0, ahead, behind) * distance**2)


@kernel
def _scale(table: Floats, weights: Floats, target: Floats) -> None:
    """Rescale columns and rows in turn, until the table's marginal is `target`."""
    ratio = (1.0, 1.0, 1.0, 1.0)
    for _ in range(500):
        marginal = (0.0, 0.0, 0.0, 0.0)
        for index in range(len(table)):
            row = normalised(times(load(table[index]), ratio))
            store(table[index], row)
            marginal = plus(marginal, affine(row, weights[index], 0.0))
        ratio = over(load(target), marginal)
        if max(max(ratio[0], ratio[1]), max(ratio[2], ratio[3])) < 1 + 1e-7:
            break
