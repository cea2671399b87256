"""The junction tree of a network: its cliques, chosen within a budget, and their separators."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from app.inference.annealing import WIDEST
from app.inference.cutting import eliminate_with_cuts
from app.inference.elimination import (
    Elimination,
    Families,
    cells,
    connected_parts,
    eliminate_exactly,
    moral_graph,
)
from app.inference.network import Network
from app.inference.products import Products, plan_products

# A tree with cut edges is propagated several times over, so it gets a fraction of the budget.
_CUT_SHARE = 4
_WIDEST_CUT = 7
_NARROWEST_CUT = 3

Edge = tuple[int, int]


@dataclass(frozen=True)
class Separator:
    cliques: tuple[int, int]
    nodes: tuple[int, ...]


@dataclass(frozen=True)
class Report:
    """How a network was compiled. A clone appears as the node that it stands for."""

    exact: bool
    moral_edges: tuple[Edge, ...]
    """Edges added between parents of one node."""
    fill_in_edges: tuple[Edge, ...]
    """Edges added to triangulate the moral graph."""
    cliques: tuple[tuple[int, ...], ...]
    separators: tuple[Separator, ...]
    cells: int
    """The size that the cliques' tables have in all."""
    cut_edges: tuple[Edge, ...]
    """(parent, child) pairs that were cut to fit the budget."""


@dataclass(frozen=True)
class JunctionTree:
    """The tree of one connected part of a network."""

    elimination: Elimination
    cliques: tuple[frozenset[int], ...]
    links: tuple[Edge, ...]

    @property
    def cells(self) -> int:
        return sum(cells(len(clique)) for clique in self.cliques)


def triangulate(network: Network, *, budget: int) -> list[Products]:
    """A plan for each connected part. The smallest parts stay exact for as long as the budget lasts."""
    families = network.families
    width = min(budget.bit_length() // 2 + 1, WIDEST)
    exact: list[tuple[int, Products]] = []
    wide: list[Families] = []
    for nodes in connected_parts(moral_graph(families)):
        part = {node: families[node] for node in nodes}
        if elimination := eliminate_exactly(part, width=width):
            plan = plan_products(elimination)
            exact.append((join_cliques(plan.elimination).cells, plan))
        else:
            wide.append(part)
    plans = []
    left = budget
    for size, plan in sorted(exact, key=lambda sized: sized[0]):
        if size <= left:
            plans.append(plan)
            left -= size
        else:
            wide.append(plan.elimination.families)
    cut = _cut_to_fit(wide, budget=budget // _CUT_SHARE, first_clone=len(families))
    return plans + [plan_products(elimination) for elimination in cut]


def _cut_to_fit(parts: Sequence[Families], *, budget: int, first_clone: int) -> list[Elimination]:
    """The widest that fit. The narrowest are about as large as the tables, so they always do."""
    allowed = budget + sum(cells(len(family)) for part in parts for family in part.values())
    width = _WIDEST_CUT
    while True:
        cut = [eliminate_with_cuts(part, width=width, first_clone=first_clone) for part in parts]
        size = sum(join_cliques(elimination).cells for elimination in cut)
        if size <= allowed or width == _NARROWEST_CUT:
            return cut
        # One variable less makes a tree about a third of the size.
        width = max(_NARROWEST_CUT, width - max(1, round(math.log(size / allowed, 3))))


def join_cliques(elimination: Elimination) -> JunctionTree:
    """Selects the maximal cliques and joins each to the one that takes over its separator.

    Like every junction tree, the result is a spanning tree with the largest possible separators.
    """
    rank = {variable: place for place, variable in enumerate(elimination.order)}
    scopes = {variable: {variable} for variable in elimination.order}
    for family in elimination.families.values():
        scopes[min(family, key=rank.__getitem__)].update(family)
    arriving: dict[int, list[tuple[int, int]]] = {variable: [] for variable in elimination.order}
    cliques: list[frozenset[int]] = []
    links: list[Edge] = []
    for variable in elimination.order:
        scope = scopes[variable]
        # A clique is not maximal exactly when it is the whole separator of an earlier one.
        home = next((clique for clique, size in arriving[variable] if size == len(scope)), len(cliques))
        if home == len(cliques):
            cliques.append(frozenset(scope))
        links.extend((clique, home) for clique, _ in arriving[variable] if clique != home)
        if separator := scope - {variable}:
            heir = min(separator, key=rank.__getitem__)
            scopes[heir] |= separator
            arriving[heir].append((home, len(separator)))
    return JunctionTree(elimination=elimination, cliques=tuple(cliques), links=tuple(links))


def describe(network: Network, trees: Sequence[JunctionTree]) -> Report:
    cliques: list[tuple[int, ...]] = []
    separators: list[Separator] = []
    cut: list[Edge] = []
    for tree in trees:
        clones = tree.elimination.clones
        for one, other in tree.links:
            shared = sorted(clones.get(v, v) for v in tree.cliques[one] & tree.cliques[other])
            separators.append(Separator((len(cliques) + one, len(cliques) + other), tuple(shared)))
        cliques.extend(tuple(sorted(clones.get(v, v) for v in clique)) for clique in tree.cliques)
        for child, family in tree.elimination.families.items():
            cut.extend((clones[variable], child) for variable in family if variable in clones)
    arrows = _pairs([(parent, node) for node, parents in enumerate(network.parents) for parent in parents])
    married = _pairs(network.parents)
    return Report(
        exact=not cut,
        moral_edges=tuple(sorted(married - arrows)),
        fill_in_edges=tuple(sorted(_pairs(cliques) - married - arrows)),
        cliques=tuple(cliques),
        separators=tuple(separators),
        cells=sum(tree.cells for tree in trees),
        cut_edges=tuple(sorted(cut)),
    )


def _pairs(groups: Sequence[Sequence[int]]) -> set[Edge]:
    return {pair for group in groups for pair in combinations(sorted(group), 2)}
