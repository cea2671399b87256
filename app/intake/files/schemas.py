from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from app.formats.results import Options
from app.kit.fields import Id


class ImportOptions(Options):
    """All optional. An import that lacks one fails with `needs`, which names it."""

    quiz: Annotated[Id, Field(max_length=200)] | None = Field(
        None, description="Question ids become `QUIZ/ID`.", examples=["week-3"]
    )
    not_in_xapi: bool = Field(False, description="Has no effect: a file and a feed are matched.")
    overlap: Id | None = Field(
        None,
        description="Beside an earlier import: `same` or `another` quiz, `newer` or `older` file.",
    )
    dry_run: bool = Field(False, description="Report what would be stored, and store nothing.")


class Counts(BaseModel):
    accepted: int = 0
    held: int = Field(0, description="Stored, and waiting for their question to be mapped.")
    duplicates: int = Field(0, description="Known already. This includes `retimed` and `conflicts`.")
    regraded: int = 0
    retimed: int = Field(0, description="Known marks that moved in time, as under a corrected time zone.")
    conflicts: int = Field(
        0, description="New marks that do not count, as a correction or a sync outranks them."
    )
    skipped_count: int = 0


class ConflictingMark(BaseModel):
    row: int
    question: str = Field(description="Or the item.")
    score: float = Field(description="In the file.")
    standing: float | None = Field(description="The score that counts. Null if it is a rating.")
    by: Literal["correction", "sync"]


class SkippedRow(BaseModel):
    row: int = Field(description="As a spreadsheet program numbers it.")
    question: str | None = Field(description="Null if the whole row was skipped.")
    reason: str


class QuestionSummary(BaseModel):
    question: str | None
    text: str | None
    items: list[str] = Field(description="Empty while its answers are held.")
    answers: int
    mean_score: float


class ImportReport(Counts):
    """A job's result. It names no student."""

    id: int | None = Field(description="For undoing it. Null if nothing was stored.")
    dry_run: bool
    format: str
    student_column: str
    columns: dict[str, str] = Field({}, description="The role that each column was read in.")
    students: int
    new_students: int
    first_at: datetime | None
    last_at: datetime | None
    question_count: int
    questions: list[QuestionSummary] = Field(description="The first 200.")
    skipped: list[SkippedRow] = Field(description="The first 1,000.")
    conflicting: list[ConflictingMark] = Field(description="The first 200.")
    skipped_by_reason: dict[str, int]
    warnings: list[str]


class ImportEntry(Counts):
    id: int
    at: datetime
    key_name: str
    file_name: str | None
    format: str
    quiz: str | None
    status: Literal["unfinished", "done", "undone"]
    undone_at: datetime | None
    undone_by: str | None


class ImportPage(BaseModel):
    imports: list[ImportEntry] = Field(description="Newest first.")
    next: str | None
