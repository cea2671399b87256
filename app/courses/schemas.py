import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from app.kit.fields import Body, Id, Text

MAX_ITEMS = 20_000
MAX_PREREQUISITES = 1000
MAX_QUESTIONS = 200_000
MAX_ITEMS_PER_QUESTION = 50
MAX_RESOURCES = 20

Calibration = Literal["auto", "manual"]
_WEB_ADDRESS = r"^[Hh][Tt][Tt][Pp][Ss]?://[^\x00-\x20/\\?#][^\x00-\x20]*$"


def _checked_url(text: str) -> str:
    if not re.fullmatch(_WEB_ADDRESS, text):
        raise ValueError("a link begins with https:// or http://, and has no spaces")
    return text


class Resource(Body):
    title: Text = Field(min_length=1, max_length=300)
    url: Annotated[
        str, Field(max_length=2000, json_schema_extra={"pattern": _WEB_ADDRESS}), AfterValidator(_checked_url)
    ]


class ItemDocument(Body):
    id: Id
    title: Text | None = None
    chapter: Text | None = Field(default=None, description="Groups items for display. It implies no order.")
    prerequisites: list[Id] = Field(default=[], max_length=MAX_PREREQUISITES)
    table: list[list[Annotated[float, Field(strict=True)]]] | None = Field(
        default=None,
        description="An expert's table: a row of E, F, A, N for each combination of the prerequisites' "
        "states, the last prerequisite changing fastest. Without it the service derives one.",
    )
    resources: list[Resource] = Field(default=[], max_length=MAX_RESOURCES, description="Links for students.")


class QuestionDocument(Body):
    id: Id
    items: list[Id] = Field(max_length=MAX_ITEMS_PER_QUESTION, description="Empty leaves it unmapped.")
    text: Text | None = None
    difficulty: float | None = Field(
        default=None,
        ge=0,
        le=1,
        strict=True,
        description="From 0, the easiest, to 1. The item's typical question is 0.5.",
    )
    guess: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        strict=True,
        description="The chance of a right answer by one who knows nothing.",
    )


_QUESTION = {"id": "quiz-1/Q1", "items": ["loop-condition"]}
_COURSE = {
    "title": "C++ basics",
    "items": [
        {"id": "expressions", "title": "Expressions", "table": [[0.3, 0.3, 0.2, 0.2]]},
        {"id": "loop-condition", "prerequisites": ["expressions"]},
    ],
    "questions": [_QUESTION],
}


class CourseDocument(Body, json_schema_extra={"examples": [_COURSE]}):
    title: Text | None = None
    items: list[ItemDocument] = Field(min_length=1, max_length=MAX_ITEMS)
    questions: list[QuestionDocument] | None = Field(
        default=None, max_length=MAX_QUESTIONS, description="If absent, a replaced course keeps its own."
    )
    calibration: Calibration | None = Field(
        default=None,
        description="Whether the service calibrates the course by itself: `auto`, the default, or `manual`. "
        "If absent, a replaced course keeps its own.",
    )
    external_ids: list[Id] | None = Field(
        default=None,
        max_length=1000,
        description="The course's ids in xAPI statements. If absent, a replaced course keeps its own.",
    )


class ItemName(Body, json_schema_extra={"examples": [{"id": "loop-conditions"}]}):
    id: Id


class RemovedItem(BaseModel):
    id: str
    held: int = Field(description="Records that count again if it returns: its own, and its questions'.")
    questions: int = Field(description="Questions that were mapped to it.")


class RemovedItems(BaseModel):
    items: list[RemovedItem]


class Questions(Body, json_schema_extra={"examples": [{"questions": [_QUESTION]}]}):
    questions: list[QuestionDocument] = Field(max_length=MAX_QUESTIONS)


class QuestionPage(BaseModel):
    questions: list[QuestionDocument]
    next: str | None


class WaitingQuestion(BaseModel):
    question: str
    text: str | None
    held: int = Field(description="Records that will count once it is mapped.")


class CourseChange(BaseModel):
    format: str
    created: bool
    dry_run: bool
    items: int
    prerequisites: int
    added: list[str]
    changed: list[str]
    removed: list[str] = Field(description="Their evidence is kept, and counts again if they come back.")
    notes: list[str]


class CourseSummary(BaseModel):
    id: str
    title: str | None


class CoursePage(BaseModel):
    courses: list[CourseSummary]
    next: str | None
