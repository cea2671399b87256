"""One year's scored answers as arrays, and the part of an earlier year that matches this year so far."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.bayes.table import Ints, Mask
from app.kit.times import DAY

# `student`, `question` and `chapter` index a year's lists. `attempt` is 0 where the sender gave none.
ANSWER = np.dtype(
    [(name, "i8") for name in ("student", "question", "chapter", "attempt", "at")]
    + [("score", "f8"), ("points", "f8")]
)
# A year runs from its fifth student's first answer to its fifth latest student's last answer, so that a
# teacher's trial run or one mistyped date moves neither end.
_QUORUM = 5
_MOST_ANSWERS_QUANTILE = 0.9


@dataclass(frozen=True)
class Point:
    """How far a year has got."""

    day: int  # Whole UTC days since it began.
    answers: int  # Nine in ten students have no more than this.


@dataclass(frozen=True)
class Year:
    answers: NDArray[np.void]  # ANSWER rows, by student and then by time.
    students: int
    questions: list[str]
    chapters: list[str]

    def counts(self) -> Ints:
        return np.bincount(self.answers["student"], minlength=self.students)

    def last_answers(self) -> NDArray[np.void]:
        """The latest row of each student who has any."""
        counts = self.counts()
        rows: Ints = counts.cumsum()[counts > 0] - 1
        return self.answers[rows]

    def first_day(self) -> int:
        firsts = np.sort(self.answers["at"][self._positions() == 0])
        return int(firsts[_quorum(len(firsts)) - 1] // DAY)

    def point(self) -> Point:
        lasts, counts = np.sort(self.last_answers()["at"]), self.counts()
        day = int(lasts[-_quorum(len(lasts))] // DAY) - self.first_day()
        most = np.quantile(counts[counts > 0], _MOST_ANSWERS_QUANTILE, method="higher")
        return Point(max(day, 0), int(most))

    def until(self, point: Point) -> Self:
        """What was known at `point`. The count also cuts a year whose sheets were imported without dates."""
        if not len(self.answers):
            return self
        in_time: Mask = self.answers["at"] // DAY <= self.first_day() + point.day
        return replace(self, answers=self.answers[in_time & (self._positions() < point.answers)])

    def _positions(self) -> Ints:
        """Each row's place among its student's answers."""
        students = self.answers["student"]
        positions: Ints = np.arange(len(students)) - students.searchsorted(students)
        return positions


def _quorum(students: int) -> int:
    return min(_QUORUM, (students + 3) // 4)
