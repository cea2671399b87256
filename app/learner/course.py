"""A course's items, and what makes a set of them a valid course."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

STATES = ("E", "F", "A", "N")

# Wide enough for a table that a network editor saved with four decimals.
ROW_SUM_TOLERANCE = 1e-3


class CourseError(ValueError):
    """The items do not make a course. The message names every fault, and the items at fault."""


@dataclass(frozen=True, slots=True)
class Item:
    """`table` has one row for each combination of the prerequisites' states, the last changing fastest."""

    id: str
    prerequisites: tuple[str, ...] = ()
    table: tuple[tuple[float, ...], ...] | None = None


def check_items(items: Sequence[Item]) -> None:
    """Raise one CourseError for all the faults, so that an author can mend them in one go."""
    counts = Counter(item.id for item in items)
    faults = [f"item {name!r} is listed {count} times" for name, count in counts.items() if count > 1]
    graph: dict[str, set[str]] = {name: set() for name in counts}
    for item in items:
        for name in dict.fromkeys(item.prerequisites):
            if name == item.id:
                faults.append(f"item {name!r} is its own prerequisite")
            elif name not in counts:
                faults.append(f"item {item.id!r} has the unknown prerequisite {name!r}")
            else:
                graph[item.id].add(name)
        faults.extend(_table_faults(item))
    faults.extend(_cycle_faults(graph))
    if faults:
        raise CourseError("; ".join(sorted(faults)))


def direct_prerequisites(parents: Sequence[Sequence[int]]) -> list[tuple[int, ...]]:
    """Each item's prerequisites in index order, less those that another of them already implies."""
    ancestors = [0] * len(parents)  # Sets as bits: 5,000 items deep is still only 3 MB.
    direct: list[tuple[int, ...]] = [()] * len(parents)
    for item in teaching_order(parents):
        implied = 0
        for parent in parents[item]:
            implied |= ancestors[parent]
        direct[item] = tuple(sorted({parent for parent in parents[item] if not implied >> parent & 1}))
        ancestors[item] = implied | sum(1 << parent for parent in direct[item])
    return direct


def teaching_order(parents: Sequence[Sequence[int]]) -> list[int]:
    """Indices ordered so that each comes after its prerequisites."""
    return list(TopologicalSorter(dict(enumerate(parents))).static_order())


def _table_faults(item: Item) -> Iterator[str]:
    if item.table is None:
        return
    subject = f"the table of item {item.id!r}"
    for name, count in Counter(item.prerequisites).items():
        if count > 1:
            yield f"{subject} is ambiguous, because the prerequisite {name!r} is listed {count} times"
    width = len(item.prerequisites)
    if len(item.table) != 4**width:
        needed = 4**width if width < 16 else f"4^{width}"
        yield (
            f"{subject} has {len(item.table)} rows and needs {needed}, "
            f"one for each combination of the states of its {width} prerequisites"
        )
    elif rows := [number for number, row in enumerate(item.table, 1) if len(row) != len(STATES)]:
        yield f"{subject} needs four numbers (E, F, A, N) in {_name_rows(rows)}"
    else:
        table = np.array(item.table, dtype=float)
        in_range = ((table >= 0) & (table <= 1)).all(axis=1)
        if not in_range.all():
            yield f"{subject} has a number outside 0 to 1 in {_name_rows(np.flatnonzero(~in_range) + 1)}"
        elif (off := np.abs(table.sum(axis=1) - 1) > ROW_SUM_TOLERANCE).any():
            yield f"{subject} does not sum to 1 in {_name_rows(np.flatnonzero(off) + 1)}"


def _name_rows(numbers: Sequence[int] | np.ndarray) -> str:
    shown = ", ".join(str(number) for number in numbers[:5])
    more = f" and {len(numbers) - 5} more" if len(numbers) > 5 else ""
    return f"row{'s' if len(numbers) > 1 else ''} {shown}{more}"


def _cycle_faults(graph: Mapping[str, set[str]]) -> Iterator[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError:
        import networkx as nx  # Slow to import, and only a faulty course needs it.

        arrows = nx.DiGraph(sorted((parent, item) for item in graph for parent in graph[item]))
        for tangle in nx.strongly_connected_components(arrows):
            if len(tangle) == 1:
                continue
            within: nx.DiGraph[str] = nx.DiGraph(sorted(arrows.subgraph(tangle).edges))
            cycle = [edge[0] for edge in nx.find_cycle(within, source=min(tangle))]
            fault = "prerequisites form the cycle " + " -> ".join(map(repr, [*cycle, cycle[0]]))
            if others := sorted(tangle.difference(cycle)):
                fault += ", and further cycles with " + ", ".join(map(repr, others))
            yield fault
