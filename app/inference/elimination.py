"""Triangulation by greedy elimination: removing a node joins its remaining neighbours into a clique."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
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


def cells(variables: int) -> int:
    """The size of a table over so many variables."""
    return int(STATE_COUNT**variables)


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
    queue = MinFill(moral_graph(families.values()), width=width)
    order = []
    while (node := queue.best()) is not None:
        if len(queue.graph[node]) >= width:
            return None
        order.append(node)
        queue.eliminate(node)
    return Elimination(order=tuple(order), families=families, clones={})


class MinFill:
    """Knows the node whose elimination adds the fewest edges; ties go by degree, then by index."""

    def __init__(self, graph: Graph, *, width: int) -> None:
        self.graph = graph
        self._width = width
        self._scores = {node: self._score(node) for node in graph}
        self._heap = sorted(self._scores.values())

    def best(self) -> int | None:
        while self._heap and self._scores.get(self._heap[0][-1]) != self._heap[0]:
            heapq.heappop(self._heap)
        return self._heap[0][-1] if self._heap else None

    def eliminate(self, node: int) -> None:
        graph = self.graph
        neighbours = graph.pop(node)
        del self._scores[node]
        for neighbour in neighbours:
            graph[neighbour].remove(node)
        changed = set(neighbours)
        for one, other in combinations(neighbours, 2):
            if other not in graph[one]:
                changed |= graph[one] & graph[other]
                graph[one].add(other)
                graph[other].add(one)
        self._rescore(changed)

    def disconnect(self, node: int, neighbours: Sequence[int]) -> None:
        changed = {node, *neighbours}
        for neighbour in neighbours:
            changed |= self.graph[node] & self.graph[neighbour]
            self.graph[node].remove(neighbour)
            self.graph[neighbour].remove(node)
        self._rescore(changed)

    def _rescore(self, nodes: Iterable[int]) -> None:
        for node in nodes:
            score = self._score(node)
            if score != self._scores[node]:
                self._scores[node] = score
                heapq.heappush(self._heap, score)

    def _score(self, node: int) -> tuple[int, int, int]:
        neighbours = self.graph[node]
        degree = len(neighbours)
        # Counting a hub's missing edges would take quadratic time, and a hub has to wait anyway.
        if degree >= self._width:
            return (self._width**2, degree, node)
        present = sum(len(neighbours & self.graph[other]) for other in neighbours)
        return ((degree * (degree - 1) - present) // 2, degree, node)
