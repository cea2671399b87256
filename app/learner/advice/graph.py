"""The prerequisite graph, laid out for walking."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from app.learner.advice.standing import Flags, Indices
from app.learner.course import direct_prerequisites, teaching_order
from app.learner.model import StudentModel

Links = Sequence[Sequence[int]]


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    """Prerequisites that others imply are left out."""

    before: Links
    after: Links
    neighbours: Links
    order: Sequence[int]  # Prerequisites first.
    depth: Indices  # The longest chain of prerequisites under each item.
    unlocks: Indices  # How many items build on each, directly or not.
    parents: Indices  # With `children`, the two ends of each arrow.
    children: Indices

    def above(self, marked: Flags) -> Flags:
        """The items that build on a marked one, however remotely."""
        return _beyond(marked, links=self.after, order=self.order)

    def is_above(self, students: Indices, items: Indices) -> Flags:
        """For each marked cell, whether its item builds on another that is marked for the same student."""
        own, cells = [0] * len(self.order), list(zip(students.tolist(), items.tolist(), strict=True))
        for student, item in cells:
            own[item] |= 1 << student
        reached = _carry(own, links=self.after, order=self.order)
        return np.array([reached[item] >> student & 1 for student, item in cells], np.bool_)

    def below(self, marked: Flags) -> Flags:
        """The items that a marked one builds on."""
        return _beyond(marked, links=self.before, order=self.order[::-1])


def course_graph(model: StudentModel) -> Graph:
    return _graph(model.prerequisites)


def rings(
    links: Links, start: int, *, through: Callable[[int], bool] = lambda _: True
) -> Iterator[list[int]]:
    """The items one step from `start`, then those two steps away, and so on."""
    seen, ring = {start}, [start]
    while ring := sorted({far for near in ring for far in links[near] if far not in seen and through(far)}):
        seen.update(ring)
        yield ring


@lru_cache(maxsize=32)
def _graph(prerequisites: tuple[tuple[int, ...], ...]) -> Graph:
    before, order = direct_prerequisites(prerequisites), teaching_order(prerequisites)
    after: list[list[int]] = [[] for _ in before]
    depth, descendants = [0] * len(before), [0] * len(before)
    for item in order:
        for parent in before[item]:
            after[parent].append(item)
            depth[item] = max(depth[item], depth[parent] + 1)
    for item in reversed(order):
        for parent in before[item]:
            descendants[parent] |= descendants[item] | 1 << item
    return Graph(
        before=before,
        after=after,
        neighbours=[[*up, *down] for up, down in zip(before, after, strict=True)],
        order=order,
        depth=np.array(depth),
        unlocks=np.array([bits.bit_count() for bits in descendants]),
        parents=np.array([parent for parents in before for parent in parents], np.int64),
        children=np.repeat(np.arange(len(before)), [len(parents) for parents in before]),
    )


def _beyond(marked: Flags, *, links: Links, order: Sequence[int]) -> Flags:
    return np.array(_carry(marked.tolist(), links=links, order=order), np.bool_)


def _carry(own: Sequence[int], *, links: Links, order: Sequence[int]) -> list[int]:
    """Each item's students are the bits of one integer, so a class costs little more than one student."""
    reached = [0] * len(own)
    for item in order:
        if carried := reached[item] | own[item]:
            for far in links[item]:
                reached[far] |= carried
    return reached
