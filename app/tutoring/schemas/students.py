from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.courses.schemas import MAX_ITEMS, MAX_QUESTIONS
from app.evidence.schemas import RecordDocument
from app.kit.fields import Body, Id
from app.mastery.dates import At

StandingName = Literal["not_assessed", "weak", "unclear", "secure"]
Purpose = Literal["assess", "practise", "review"]


class NamedItem(BaseModel):
    item: str = Field(examples=["loop-condition"])
    title: str = Field(description="The item's title, or else its id.", examples=["Loop conditions"])


class Figure(NamedItem):
    mastered: float = Field(description="E + F.", examples=[0.18])
    standing: StandingName
    level: Literal["E", "F", "A", "N"] | None
    evidence: int = Field(description="The number of records on this item.", examples=[4])
    inferred: bool = Field(description="True if only other items' evidence moved it.")
    expected: float = Field(description="The expected score on the item's typical question.", examples=[0.34])
    last_seen: datetime | None = Field(description="The time of the latest record on this item.")
    stale: bool = Field(description="True if that is so long ago that the figure has aged noticeably.")


class ExpectedScore(BaseModel):
    question: str = Field(examples=["quiz-1/Q1"])
    items: list[str]
    p_correct: float = Field(examples=[0.6])
    assessed: bool = Field(description="Whether the student has records on every one of its items.")
    inferred: bool = Field(description="True if the figure of one of its items is only inferred.")


class ExpectedScores(BaseModel):
    student: str
    predictions: list[ExpectedScore]
    next: str | None


class Suggestion(Figure):
    reason: str


class Gap(Figure):
    prerequisites: list[Suggestion] = Field(description="Those likeliest to be behind a failure, in order.")
    summary: str


class NextSteps(BaseModel):
    student: str
    summary: str
    ready: list[Suggestion] = Field(description="Items to learn next, the most useful first.")
    ready_count: int
    gaps: list[Gap] = Field(description="Weak items, foundations first.")
    gap_count: int


class NextRequest(Body, json_schema_extra={"examples": [{"purpose": "assess", "exclude": ["quiz-1/Q1"]}]}):
    candidates: list[Id] | None = Field(
        default=None, max_length=MAX_QUESTIONS, description="Choose among these. Default: all questions."
    )
    exclude: list[Id] | None = Field(default=None, max_length=MAX_QUESTIONS)
    purpose: Purpose | None = Field(default="assess")
    goal: list[Id] | None = Field(
        default=None, max_length=MAX_ITEMS, description="Keep to these items and what they build on."
    )
    at: At = Field(
        default=None, description="Choose as of this time, or this date's end in UTC. Default: now."
    )


class NextQuestion(BaseModel):
    question: str | None = Field(description="Null once `done`.", examples=["quiz-1/Q1"])
    items: list[str]
    p_correct: float | None = Field(examples=[0.6])
    done: bool
    needs_teacher: list[str] = Field(description="Items on which practice is not helping.")
    reason: str


class OwnRecord(RecordDocument):
    text: str | None = Field(default=None, description="The question's text, where it is known.")


class RelatedItem(Figure):
    relation: Literal["prerequisite", "builds_on", "related"]
    moved: float = Field(description="The explained figure, less what it would be without this evidence.")
    reason: str


class Explanation(Figure):
    """`prior` and the moves by class, ability, own records, related items and time add up to `mastered`."""

    student: str
    summary: str
    probabilities: dict[str, float]
    prior: float
    moved_by_class: float = Field(description="By classmates' results. Zero until a course is calibrated.")
    moved_by_own: float
    moved_by_related: float
    moved_by_ability: float = Field(description="By results in general. Zero until a course is calibrated.")
    moved_by_time: float = Field(description="By the days since the item's last record.")
    influences: list[RelatedItem] = Field(description="The nearest items with evidence, largest move first.")
    moved_by_distant: float = Field(description="The same as `moved`, for all further items together.")
    records: list[OwnRecord] = Field(description="The student's records on the item, newest first.")
    next: str | None


class StandingCounts(BaseModel):
    secure: int
    unclear: int
    weak: int
    not_assessed: int


class CoursePoint(StandingCounts):
    at: datetime


class CourseHistory(BaseModel):
    student: str
    summary: str
    points: list[CoursePoint] = Field(description="How many items had each standing, oldest first.")


class ItemPoint(Figure):
    at: datetime
    probabilities: dict[str, float]
    own: bool = Field(description="Whether the item itself has a record at this time.")


class ItemHistory(NamedItem):
    student: str
    summary: str
    prior: float
    points: list[ItemPoint] = Field(description="Oldest first. The last is the figure as it stands.")
