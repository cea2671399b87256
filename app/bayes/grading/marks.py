"""What the members learn from, and the bins that follow the marks' own scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from app.bayes.table import Floats, Ints, Table

GRADE_BINS = 20
# The share of the uniform distribution that is mixed in where a member could otherwise say "never".
UNIFORM_SHARE = 0.002


@dataclass(frozen=True, eq=False)
class MarkedTable(Table):
    """A table that keeps the mark behind each row's class through every split into folds.

    The marks are no column, so no classifier can take them for an attribute.
    """

    marks: Floats

    def __getitem__(self, rows: Any) -> "MarkedTable":
        return MarkedTable(self.columns, self.values[rows], self.marks[rows])


@dataclass(frozen=True)
class StageRows:
    """The training rows of one stage. Columns are named by their position in `table`."""

    table: Table
    labels: Ints
    classes: int
    grades: list[int]  # Oldest first. Every row has the last one.
    others: list[int]
    marks: Floats | None
    order: Ints | None  # The classes from the lowest marks to the highest, if they have an order.
    edges: Floats | None  # The marks between neighbouring classes.

    def column(self, index: int) -> Floats:
        return self.table.values[:, index]

    def levels(self, index: int) -> int | None:
        levels = self.table.columns[index].levels
        return None if levels is None else len(levels)

    def shares_scale(self, grade: int) -> bool:
        """Whether an earlier grade can be subtracted from the final mark."""
        if self.marks is None:
            return False
        earlier = self.column(grade)
        spread = self.marks.std()
        return bool(
            abs(np.nanmean(earlier) - self.marks.mean()) < 1.5 * spread
            and spread / 1.8 < np.nanstd(earlier) < spread * 1.8
        )

    def grade_cuts(self, grade: int) -> list[float]:
        """One bin per point on a scale of about twenty, and as many on a finer one."""
        marks = self.column(grade)
        grain = resolution(marks)
        lowest, highest = np.nanmin(marks), np.nanmax(marks)
        step = round_to_grain((highest - lowest) / GRADE_BINS, grain=grain)
        cuts = np.arange(lowest + step - grain / 2, highest, step)
        if self.edges is not None and self.shares_scale(grade):
            # A bin that straddled a band's edge would hide which band the grade is in.
            clear = np.abs(cuts[:, None] - self.edges).min(axis=1, initial=np.inf) > 0.51 * step
            cuts = np.union1d(cuts[clear], self.edges)
        return [float(cut) for cut in cuts]

    @cached_property
    def recent(self) -> list[int]:
        """The grades that get fine bins. Older ones add little, and count as ordinary numbers."""
        return self.grades[-2:]


def resolution(values: Floats) -> float:
    """The usual gap between neighbouring values: 1 for whole marks."""
    distinct = np.unique(values[~np.isnan(values)].round(9))
    return float(np.quantile(np.diff(distinct), 0.5, method="lower")) if len(distinct) > 1 else 1.0


def round_to_grain(length: float, *, grain: float) -> float:
    return grain * max(1, round(length / grain + 1e-6))


def quantile_cuts(values: Floats, *, bins: int = 5) -> list[float]:
    known = values[~np.isnan(values)]
    cuts = np.unique(known)
    if len(cuts) > bins:
        cuts = np.unique(np.quantile(known, np.arange(1, bins) / bins, method="lower"))
    return [float(cut) for cut in cuts if cut < known.max()]


def log_bands(below: Floats, order: Ints) -> Floats:
    """Log probabilities by class, from cumulative weights over the classes in `order`."""
    shares = below * ((1 - UNIFORM_SHARE) / np.maximum(below[:, -1:], 1e-300))
    shares[:, 1:] -= shares[:, :-1]
    return np.log(shares + UNIFORM_SHARE / len(order))[:, order.argsort()]


def sample_rows(count: int, *, limit: int) -> Ints:
    """A random sample of at most `limit` rows, the same on every run."""
    if count <= limit:
        return np.arange(count)
    return np.random.default_rng(0).choice(count, limit, replace=False)
