"""Growth, slipping and the levels of sections, from raw marks."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from app.learner.advice.marks import DAY, Marks, group_means
from app.learner.advice.standing import Flags, Indices
from app.learner.conditional_tables import Floats

# Slipping is a fall against classmates of this size and so many standard errors, on enough answers.
LATELY, _SLIP, _SLIP_ERRORS, _SLIP_ANSWERS = 42 * DAY, 0.15, 2.75, 12


class Repeats(NamedTuple):
    """One entry for each later day on which a student was asked about an item again, in time order."""

    student: Indices
    item: Indices
    at: Indices
    change: Floats  # The day's mean mark, less that of the day on which it was last asked.
    first: Floats  # On the first repeat, the mean mark of the very first day. Otherwise NaN.

    def where(self, chosen: Flags) -> "Repeats":
        return Repeats._make(array[chosen] for array in self)


class SectionLevel(NamedTuple):
    students: int
    score: float
    low: float | None
    high: float | None
    differs: bool


def repeats_in(marks: Marks) -> Repeats:
    cell = marks.student * (marks.item.max(initial=0) + 1) + marks.item
    order = cell.argsort(kind="stable")
    cell, at = cell[order], marks.at[order]
    new_cell = np.diff(cell, prepend=-1) != 0
    new_day = new_cell | (np.diff(at // DAY, prepend=0) != 0)
    starts, scores = np.flatnonzero(new_day), group_means(new_day.cumsum() - 1, marks.score[order])
    again = np.flatnonzero(~new_cell[starts])
    again = again[at[starts[again]].argsort(kind="stable")]
    first = np.where(new_cell[starts[again - 1]], scores[again - 1], np.nan)
    places = order[starts[again]]
    return Repeats(
        marks.student[places], marks.item[places], marks.at[places], scores[again] - scores[again - 1], first
    )


def growth_over_time(repeats: Repeats, *, most: int) -> Iterator[tuple[int, float, float, int]]:
    """A time, the mean first and latest marks of the cells repeated by then, and their number of items.

    Both means are over the same cells, so an item that is assessed for the first time moves neither.
    """
    ends = np.flatnonzero(np.diff(repeats.at // DAY, append=2**40))
    ends = ends[np.linspace(len(ends) - 1, 0, min(most, len(ends))).round().astype(np.int64)[::-1]]
    cells = np.cumsum(~np.isnan(repeats.first))[ends]
    first, change = np.nancumsum(repeats.first)[ends] / cells, repeats.change.cumsum()[ends] / cells
    items = np.sort(np.unique(repeats.item, return_index=True)[1]).searchsorted(ends, side="right")
    return zip(
        repeats.at[ends].tolist(),
        first.tolist(),
        (first + change).clip(0, 1).tolist(),
        items.tolist(),
        strict=True,
    )


def growth_margin(repeats: Repeats) -> float | None:
    """Half of a 95% interval. Cells that share an item share its questions, so errors are clustered."""
    is_cell = ~np.isnan(repeats.first)
    residuals = repeats.change - is_cell * repeats.change.sum() / is_cell.sum()
    margins = []
    for cluster in (repeats.item, repeats.student):
        if (count := len(np.unique(cluster))) > 1:
            error = sqrt((np.bincount(cluster, residuals) ** 2).sum() * count / (count - 1)) / is_cell.sum()
            margins.append(min(1.0, _t(0.975, count - 1) * error))
    return max(margins, default=None)


def slipping(marks: Marks, section: Indices) -> Iterator[tuple[int, float, float]]:
    """Students whose marks have fallen against their section's, with how far above it they were and are."""
    sitting = (marks.at // DAY * (section.max(initial=0) + 1) + section) * (
        marks.item.max(initial=0) + 1
    ) + marks.item
    sitting = np.unique(sitting, return_inverse=True)[1]
    above = marks.score - group_means(sitting, marks.score)[sitting]
    halves = 2 * marks.student + (marks.at > marks.at.max(initial=0) - LATELY)
    size = 2 * (marks.student.max(initial=0) + 1)
    counts, means = np.bincount(halves, minlength=size), group_means(halves, above, size)
    variance = ((above - means[halves]) ** 2).sum() / max(1, len(above))
    counts, (earlier, lately) = counts.reshape(-1, 2), means.reshape(-1, 2).T
    error = np.sqrt(variance * (1 / np.maximum(counts, 1)).sum(axis=1))
    falls = (counts.min(axis=1) >= _SLIP_ANSWERS) & (
        earlier - lately >= np.maximum(_SLIP, _SLIP_ERRORS * error)
    )
    students = np.flatnonzero(falls)
    students = students[(lately - earlier)[students].argsort(kind="stable")]
    return zip(students.tolist(), earlier[students].tolist(), lately[students].tolist(), strict=True)


def section_levels(marks: Marks, section: Indices) -> tuple[float | None, dict[int, SectionLevel]]:
    """The overall mean, and each section's. Each student counts once, against the mean of each item asked."""
    if not len(section):
        return None, {}
    stride = section.max() + 1
    pairs, member = np.unique(marks.student * stride + section, return_inverse=True)
    # Items and students are fitted in turn, or an item that only a strong section met would seem easy.
    scores = group_means(member, marks.score)
    for _ in range(3):
        ease = group_means(marks.item, marks.score - scores[member])
        scores = group_means(member, marks.score - ease[marks.item])
    sections, levels = np.unique(pairs % stride).tolist(), {}
    for number in sections:
        own, rest = scores[pairs % stride == number], scores[pairs % stride != number]
        mean, low, high, differs = float(own.mean()), None, None, False
        if len(own) > 1:
            margin = _t(0.975, len(own) - 1) * sqrt(own.var(ddof=1) / len(own))
            low, high = _share(mean - margin), _share(mean + margin)
        if min(len(own), len(rest)) > 1:
            # Welch's test, with Bonferroni's correction for looking at every section.
            error = sqrt(own.var(ddof=1) / len(own) + rest.var(ddof=1) / len(rest))
            limit = _t(1 - 0.025 / len(sections), min(len(own), len(rest)) - 1) * error
            differs = bool(abs(mean - rest.mean()) > limit + 1e-9)
        levels[number] = SectionLevel(len(own), _share(mean), low, high, differs)
    return _share(scores.mean()), levels


def _share(value: float) -> float:
    return min(1.0, max(0.0, float(value)))


def _t(quantile: float, freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, quantile))
