"""Triangulation by greedy elimination, within a limit on the size of a clique.

Eliminating a node joins its remaining neighbours into a clique. When even the best node has too many
neighbours, its children are shared out among clones of it, which cuts the edges to those children
(Choi, Chavira and Darwiche 2007, node splitting).
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from app.inference.network import STATE_COUNT

Graph = dict[int, set[int]]
Families = Mapping[int, Sequence[int]]


@dataclass(frozen=True)
class Elimination:
    """One connected part of a network, triangulated. Its variables are its nodes and their clones."""

    order: tuple[int, ...]
    families: Families
    """The variables of each node's table, with a clone in place of the parent where an edge is cut."""
    clones: Mapping[int, int]
    """The node that each clone stands for."""


def moral_graph(families: Iterable[Sequence[int]]) -> Graph:
    graph: Graph = {}
    for family in families:
        for node in family:
            graph.setdefault(node, set()).update(family)
    for node, neighbours in graph.items():
        neighbours.discard(node)
    return graph


def connected_parts(graph: Graph) -> Iterator[list[int]]:
    seen: set[int] = set()
    for start in sorted(graph):
        if start not in seen:
            seen.add(start)
            part = [start]
            for node in part:
                part.extend(graph[node] - seen)
                seen |= graph[node]
            yield sorted(part)


def eliminate_exactly(families: Families, *, width: int) -> Elimination | None:
    """The min-fill order, or None as soon as it needs a clique of more than `width` nodes."""
    queue = _MinFill(moral_graph(families.values()), width=width)
    order = []
    for node in queue:
        if len(queue.graph[node]) >= width:
            return None
        order.append(node)
        queue.remove(node, cliques=[queue.graph[node]])
    return Elimination(order=tuple(order), families=families, clones={})


def eliminate_with_cuts(families: Families, *, width: int, first_clone: int) -> Elimination:
    """An order whose cliques have at most `width` variables, or are no larger than one table."""
    queue = _MinFill(moral_graph(families.values()), width=width)
    renamed = {node: list(family) for node, family in families.items()}
    waiting: dict[int, dict[_Factor, None]] = {node: {} for node in families}
    order: list[int] = []
    clones: dict[int, int] = {}

    def add(factor: _Factor) -> None:
        for variable in factor.scope:
            waiting[variable][factor] = None

    for node, family in families.items():
        add(_Factor(set(family), table=node))
    for node in queue:
        factors = list(waiting[node])
        for factor in factors:
            for variable in factor.scope:
                del waiting[variable][factor]
        groups = _share_out(factors, width=width)
        for group in groups:
            tables = group.tables_on(node) if len(groups) > 1 else [node]
            if node in tables:
                order.append(node)
            else:
                clone = first_clone + len(clones)
                clones[clone] = node
                order.append(clone)
                for child in tables:
                    renamed[child][renamed[child].index(node)] = clone
            group.scope.remove(node)
            add(group)
        queue.remove(node, cliques=[group.scope for group in groups])
    return Elimination(order=tuple(order), families=renamed, clones=clones)


@dataclass(eq=False)
class _Factor:
    """A node's table, or the product of other factors."""

    scope: set[int]
    table: int | None = None
    sources: list["_Factor"] = field(default_factory=list)

    def tables_on(self, node: int) -> list[int]:
        found = [self]
        for factor in found:
            found.extend(source for source in factor.sources if node in source.scope)
        return [factor.table for factor in found if factor.table is not None]


def _share_out(factors: list[_Factor], *, width: int) -> list[_Factor]:
    """Packs factors, largest first, each into the product that it widens least."""
    groups: list[_Factor] = []
    for factor in sorted(factors, key=lambda factor: -len(factor.scope)):
        fitting = [g for g in groups if len(g.scope | factor.scope) <= max(width, len(g.scope))]
        if fitting:
            group = min(fitting, key=lambda group: len(factor.scope - group.scope))
            group.scope |= factor.scope
            group.sources.append(factor)
        else:
            groups.append(_Factor(set(factor.scope), sources=[factor]))
    return groups


class _MinFill:
    """Yields the node whose elimination adds the fewest edges; ties go by degree, then by index."""

    def __init__(self, graph: Graph, *, width: int) -> None:
        self.graph = graph
        self._width = width
        self._scores = {node: self._score(node) for node in graph}
        self._heap = sorted(self._scores.values())

    def __iter__(self) -> Iterator[int]:
        while self._heap:
            score = heapq.heappop(self._heap)
            if self._scores.get(score[-1]) == score:
                yield score[-1]

    def remove(self, node: int, *, cliques: Sequence[set[int]]) -> None:
        graph = self.graph
        changed = set(graph.pop(node))
        del self._scores[node]
        for neighbour in changed:
            graph[neighbour].remove(node)
        for clique in cliques:
            for one, other in combinations(clique, 2):
                if other not in graph[one]:
                    changed |= graph[one] & graph[other]
                    graph[one].add(other)
                    graph[other].add(one)
        for neighbour in changed:
            score = self._score(neighbour)
            if score != self._scores[neighbour]:
                self._scores[neighbour] = score
                heapq.heappush(self._heap, score)

    def _score(self, node: int) -> tuple[int, int, int]:
        neighbours = self.graph[node]
        degree = len(neighbours)
        # Counting a hub's missing edges would take quadratic time, and a hub has to wait anyway.
        if degree >= self._width:
            return (self._width**2, degree, node)
        present = sum(len(neighbours & self.graph[other]) for other in neighbours)
        return ((degree * (degree - 1) - present) // 2, degree, node)


def cells(variables: int) -> int:
    """The size of a table over so many variables."""
    return int(STATE_COUNT**variables)
