from typing import Literal

from pydantic import BaseModel, Field

from app.kit.fields import Body, CourseId

MAX_PAST_COURSES = 20


class ForecastRequest(Body):
    learn_from: list[CourseId] = Field(
        max_length=MAX_PAST_COURSES,
        description="Earlier years' courses, each with its quizzes and final marks.",
        examples=[["cpp-2025"]],
    )


class Reason(BaseModel):
    chapter: str = Field(description="Or the item's title, if it is in no chapter.")
    direction: Literal["up", "down"]
    score: float = Field(description="The student's share of the marks in this chapter.")
    class_score: float = Field(description="An average classmate's, on the same questions.")
    marks: float | None = Field(description="What the difference adds to the expected final mark.")


class StudentForecast(BaseModel):
    student: str
    display_name: str | None
    section: str | None
    band: str
    probabilities: dict[str, float]
    risk: float | None = Field(description="The probability of missing the pass mark.")
    answers: int
    reasons: list[Reason]


class Score(BaseModel):
    accuracy: float
    log_loss: float


class Accuracy(BaseModel):
    """Cross-validated on the earlier students, with what was known of them at this point of their year."""

    forecast: Score
    mean_mark_regression: Score
    last_quiz_band: Score | None = Field(description="Null if the final marks are labels.")
    commonest_band: Score


class Basis(BaseModel):
    """What a forecast rests on. It holds nothing about any one student."""

    day: int = Field(description="The day of the year that has been reached, counted from the first quiz.")
    usual_answers: int = Field(description="The median number of answers per student this year.")
    past_students: int
    bands: list[str]
    accuracy: Accuracy


class ForecastReport(BaseModel):
    basis: Basis | None = None
    note: str | None = Field(default=None, description="Why there is no forecast.")


class ForecastPage(ForecastReport):
    learn_from: list[str] = Field(description="Those of the earlier courses that the caller may see.")
    students: list[StudentForecast] = Field(description="Students without an answer are left out.")
    next: str | None


class FinalMark(BaseModel):
    student: str
    mark: float | None = Field(description="Null for a label.")
    band: str


class FinalMarkPage(BaseModel):
    final_marks: list[FinalMark]
    next: str | None


class UnusedRow(BaseModel):
    row: int
    reason: str


class MatchedRow(FinalMark):
    row: int
    name: str | None
    by_name: bool


class FinalMarksReport(BaseModel):
    target: str
    scale: list[float] | None
    bands: dict[str, float] | list[str]
    pass_mark: float | str | None
    stored: int = Field(description="Students whose mark this file gave.")
    matched_by_name: int = Field(description="Those of them whom it gave by name alone.")
    removed: int = Field(description="Earlier marks that were dropped because they were on another scale.")
    band_counts: dict[str, int]
    examples: list[MatchedRow] = Field(description="A few rows as understood, those matched by name first.")
    skipped: list[UnusedRow] = Field(description="The first 1,000.")
    skipped_count: int
    notes: list[str]
    dry_run: bool
