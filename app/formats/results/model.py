"""What a reader of results is told, and what it gives back."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

MAX_ANSWERS = 5_000_000
MAX_LISTED_SKIPS = 1_000


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a file may leave open. A reader asks for the ones it needs, by these names."""

    quiz: str | None = None
    timezone: str | None = None
    student_column: str | None = None
    max_points: float | Mapping[str, float] | None = None
    kc_model: str | None = None
    date_order: str | None = None
    language: str | None = None
    date: str | None = None
    sheet: str | None = None
    max_row: str | None = None
    random_questions: str | None = None


@dataclass(frozen=True)
class CourseNames:
    """The names that a teacher's own sheet may use: item ids with their titles, and question ids."""

    items: Mapping[str, str | None] = field(default_factory=dict)
    questions: Set[str] = frozenset()


class Answer(NamedTuple):
    """One mark. Its student, question, item and `attempt` tell it from every other, in any download.

    `attempt` does not depend on the time zone option, so that a corrected zone finds the same answer.
    """

    row: int
    student: str
    question: str | None
    item: str | None
    score: float
    at: datetime | None
    attempt: str


class Skip(NamedTuple):
    """A row, or with `question` one mark in it, that gave no answer. It quotes no student or mark."""

    row: int
    question: str | None
    reason: str


@dataclass
class Results:
    format: str
    student_column: str = ""
    answers: list[Answer] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    skip_counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    question_texts: dict[str, str] = field(default_factory=dict)
    question_items: dict[str, list[str]] = field(default_factory=dict)

    def skip(self, row: int, reason: str, question: str | None = None) -> None:
        self.skip_counts[reason] += 1
        if len(self.skipped) < MAX_LISTED_SKIPS:
            self.skipped.append(Skip(row, question, reason))
