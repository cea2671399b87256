"""Elimination for networks too wide to be exact.

Whenever no node can be eliminated within the width, one is split: a clone takes its place in some of
its children's tables, which cuts those edges (Choi, Chavira and Darwiche 2007). Propagation then
overlooks the loops that ran through the split. Long loops carry little, so those are the ones to cut.
"""

import heapq
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import count

from app.inference.elimination import Elimination, Families, MinFill, moral_graph

# Roughly how much of a change passes from a lone parent to its child, and from one parent to another.
_PARENT_TO_CHILD = 0.6
_PARENT_TO_PARENT = 0.15
# Tables visited in all while looking for loops, which bounds the time on any graph.
_SEARCH = 400_000
_UNSEEN_LOOPS = 1e-5


@dataclass(eq=False)
class _Factor:
    """A product of tables. For each variable that it still has, which of the tables are on it."""

    tables: dict[int, set[int]]


def eliminate_with_cuts(families: Families, *, width: int, first_clone: int) -> Elimination:
    """An order whose cliques have at most `width` variables, or are no larger than one table."""
    copies = _Cutter(families, width=width).run()
    renamed = {node: list(family) for node, family in families.items()}
    order: list[int] = []
    clones: dict[int, int] = {}
    for node, tables in copies:
        if node in tables:
            order.append(node)
            continue
        clone = first_clone + len(clones)
        clones[clone] = node
        order.append(clone)
        for child in tables:
            renamed[child][renamed[child].index(node)] = clone
    return Elimination(order=tuple(order), families=renamed, clones=clones)


class _Cutter:
    def __init__(self, families: Families, *, width: int) -> None:
        self._width = width
        self._queue = MinFill(moral_graph(families.values()), width=width)
        self._loops = cache(_Loops(families).through)
        # Dictionaries serve as sets that keep their order, so that the result is repeatable.
        self._factors: dict[int, dict[_Factor, None]] = {node: {} for node in families}
        self._unscored: dict[tuple[int, _Factor], None] = {}
        self._splits: list[tuple[float, int, int, _Factor]] = []
        self._serial = count()
        self._gone: defaultdict[int, set[int]] = defaultdict(set)
        for node, family in families.items():
            self._add(_Factor({variable: {node} for variable in family}))

    def run(self) -> list[tuple[int, set[int]]]:
        """Each copy of each node in elimination order, with the tables that are on that copy."""
        copies = []
        while (node := self._queue.best()) is not None:
            if len(self._queue.graph[node]) >= self._width:
                node, factor = self._least_harmful_split()
                if len(self._factors[node]) > 1:
                    copies.append((node, self._split(node, factor)))
                    continue
            copies.append((node, self._eliminate(node)))
        return copies

    def _add(self, factor: _Factor) -> None:
        for variable in factor.tables:
            self._factors[variable][factor] = None
            self._unscored[variable, factor] = None

    def _eliminate(self, node: int) -> set[int]:
        merged: dict[int, set[int]] = {}

        def take(factor: _Factor) -> None:
            for variable, tables in factor.tables.items():
                del self._factors[variable][factor]
                smaller, merged[variable] = sorted((tables, merged.get(variable, set())), key=len)
                merged[variable] |= smaller

        for factor in list(self._factors[node]):
            take(factor)
        tables = merged.pop(node)
        # A factor within the product costs nothing to take in, and then no split can come between them.
        for variable in sorted(merged, key=lambda variable: len(self._factors[variable]))[:-1]:
            for factor in list(self._factors[variable]):
                if factor.tables.keys() <= merged.keys():
                    take(factor)
        self._add(_Factor(merged))
        self._queue.eliminate(node)
        return tables

    def _split(self, node: int, factor: _Factor) -> set[int]:
        self._queue.disconnect(node, self._linked_only_by(node, factor))
        del self._factors[node][factor]
        tables = factor.tables.pop(node)
        self._gone[node] |= tables
        if len(self._factors[node]) <= self._width:
            self._unscored.update(dict.fromkeys((node, other) for other in self._factors[node]))
        return tables

    def _linked_only_by(self, node: int, factor: _Factor) -> list[int]:
        mine = self._factors[node].keys()
        return [
            other for other in factor.tables if other != node and len(mine & self._factors[other].keys()) == 1
        ]

    def _least_harmful_split(self) -> tuple[int, _Factor]:
        for node, factor in self._unscored:
            if factor in self._factors[node]:
                heapq.heappush(self._splits, (self._score(node, factor), next(self._serial), node, factor))
        self._unscored.clear()
        while True:
            *_, node, factor = heapq.heappop(self._splits)
            if factor in self._factors[node]:
                return node, factor

    def _score(self, node: int, factor: _Factor) -> float:
        """The strength of the loops that a split would lose, for the edges that it would remove."""
        inside, gone = factor.tables[node], self._gone[node]
        lost = sum(
            strength
            for table in sorted(inside)
            for other, strength in self._loops(node, table).items()
            if other not in inside and other not in gone
        )
        return (lost + _UNSEEN_LOOPS) / (len(self._linked_only_by(node, factor)) + 0.1) ** 2


class _Loops:
    def __init__(self, families: Families) -> None:
        self._families = families
        self._tables_on: defaultdict[int, list[int]] = defaultdict(list)
        for node, family in families.items():
            for variable in family:
                self._tables_on[variable].append(node)
        self._visits = max(20, _SEARCH // sum(map(len, families.values())))

    def through(self, node: int, start: int) -> dict[int, float]:
        """The strength of the shortest loops that leave `node` by one table, by the table they return by."""
        found: defaultdict[int, float] = defaultdict(float)
        reached = {node: 1.0}
        frontier = [(node, [start])]
        visits = 0
        while frontier and visits < self._visits:
            layer: defaultdict[int, float] = defaultdict(float)
            for variable, tables in frontier:
                for table in tables[: max(0, self._visits - visits)]:
                    visits += 1
                    family = self._families[table]
                    if variable != node and node in family:
                        found[table] += reached[variable] * self._passes(table, variable, node)
                        continue
                    for other in family:
                        if other not in reached:
                            layer[other] += reached[variable] * self._passes(table, variable, other)
            reached |= layer
            frontier = [(variable, self._tables_on[variable]) for variable in layer]
        return found

    def _passes(self, table: int, one: int, other: int) -> float:
        parents = len(self._families[table]) - 1
        return (
            _PARENT_TO_CHILD * 2 / (parents + 1) if table in (one, other) else _PARENT_TO_PARENT * 2 / parents
        )
