"""What a reader of results is told, and what it gives back."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from app.formats.sheets.cells import MAX_ID_LENGTH
from app.formats.sheets.choices import Choices, Line
from app.formats.sheets.people import KnownStudents
from app.formats.sheets.sheet import Layout, Memory

MAX_ANSWERS = 5_000_000
MAX_LISTED_SKIPS = 1_000

Points = Annotated[float, Field(ge=0, le=1e9, strict=True)]
Score = Annotated[float, Field(ge=0, le=1, strict=True)]
Match = Literal["id", "name", "new"]  # how a student was found in the course


class Options(Choices):
    """What a file may leave open. The reader asks for the ones that it needs, by these names."""

    quiz: Annotated[Line, Field(max_length=200)] | None = Field(
        None, description="Question ids become `QUIZ/ID`.", examples=["week-3"]
    )
    timezone: Line | None = Field(None, description="For times that have none.", examples=["Europe/London"])
    student_column: Line | None = Field(None, description="A column's name, or several joined by `+`.")
    max_points: Points | dict[str, Points] | None = Field(
        None, description="JSON: one maximum for all questions that lack one, or a maximum for each."
    )
    words: dict[str, Score | None] = Field(
        {}, description='JSON: the score that a word stands for, or null for no mark: `{"x": 0}`.'
    )
    kc_model: Line | None = Field(None, description="The DataShop skill model that maps steps to items.")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(None, description="`dmy`, `mdy` or `ymd`.")
    language: Line | None = Field(None, description="The language of month names, such as `pl`.")
    date: Line | None = Field(None, description="When the answers in a sheet without dates were given.")
    random_questions: Line | None = Field(
        None, description="Moodle: `no`, the positions to leave out (`3, 7-9`), or `ask` to be asked."
    )
    essay_zeros: Literal["unmarked", "wrong"] | None = Field(
        None, description="Canvas: whether a written answer with 0 is `unmarked` or `wrong`."
    )
    match_names: Literal["yes", "no"] | None = Field(
        None, description="Whether a row with an unknown id is the course's student of the same name."
    )
    repeated: Literal["namesakes", "attempts"] | None = Field(
        None, description="Whether rows with one name and no id are `namesakes` or one student's `attempts`."
    )


@dataclass(frozen=True)
class CourseNames:
    """What a sheet may refer to: the course's items with their titles, its questions and its students."""

    items: Mapping[str, str | None] = field(default_factory=dict)
    questions: Set[str] = frozenset()
    former_names: Mapping[str, str] = field(default_factory=dict)  # to the item's present id
    students: KnownStudents = field(default_factory=KnownStudents)
    layouts: Sequence[Memory] = ()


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
    points: float | None = None  # the marks available
    rounding: float = 0.0  # how far another download's rounding could move the score


class Person(NamedTuple):
    """A student as the file describes them."""

    name: str | None
    section: str | None
    match: Match


class Skip(NamedTuple):
    """A row, or with `question` one mark in it, that gave no answer. It quotes no student or mark."""

    row: int
    question: str | None
    reason: str


class Example(NamedTuple):
    """A cell, and the answer that it gave."""

    cell: str
    answer: Answer


@dataclass
class Results:
    format: str
    student_column: str = ""
    answers: list[Answer] = field(default_factory=list)
    people: dict[str, Person] = field(default_factory=dict)
    skipped: list[Skip] = field(default_factory=list)
    skip_counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    question_texts: dict[str, str] = field(default_factory=dict)
    question_items: dict[str, list[str]] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)
    layout: Layout = field(default_factory=dict)
    memory: Memory = field(default_factory=dict)

    def skip(self, row: int, reason: str, question: str | None = None) -> None:
        self.skip_counts[reason] += 1
        if len(self.skipped) < MAX_LISTED_SKIPS:
            self.skipped.append(Skip(row, question, reason))


def question_id(name: str, quiz: str | None) -> str:
    """A valid id for any title. A long one is cut, and ends in a hash that keeps it distinct."""
    name = " ".join(name.split())
    text = f"{quiz}/{name}" if quiz else name
    if len(text) > MAX_ID_LENGTH or text in ("", ".", ".."):
        return f"{text[: MAX_ID_LENGTH - 13]}~{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    return text
