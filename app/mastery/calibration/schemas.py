from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from app.courses.schemas import Calibration as Mode
from app.kit.fields import Body

ByState = Annotated[dict[str, float], Field(examples=[{"E": 0.4, "F": 0.3, "A": 0.2, "N": 0.1}])]


class CalibrationOptions(Body, json_schema_extra={"examples": [{"replace_tables": False}]}):
    replace_tables: bool = Field(
        default=False,
        strict=True,
        description="Fit the items that have an expert's table too. The course document keeps its tables.",
    )


class ItemChange(BaseModel):
    """The mean expected score of the students who have evidence on an item."""

    item: str
    before: float
    after: float


class Effect(BaseModel):
    """What a version does to the figures, beside the version that was in use when it was fitted."""

    standings: int = Field(description="How many pairs of a student and an item have evidence.")
    to_weak: int
    to_unclear: int
    to_secure: int
    moved: int = Field(description="The sum of the last three: how many standings changed.")
    items: list[ItemChange] = Field(description="The few that moved most.")
    mean_score: float = Field(description="Of recent answers.")
    mean_expected: float = Field(description="Of the same students and items, before ageing.")
    anchored: bool = Field(description="Whether those two agree. A version that is not anchored is not used.")


class Report(BaseModel):
    students: int | None = Field(description="Like `answers`, null for a caller who is limited to sections.")
    answers: int | None
    replace_tables: bool
    automatic: bool = Field(default=False, description="True if nobody asked for it.")
    retired: bool = Field(default=False, description="Fitted by release 0.1.0, for a model that is gone.")
    effect: Effect | None = Field(default=None, description="Null if retired, or if `students` is.")


class Calibration(Report):
    version: int
    active: bool
    created_at: datetime


class CalibrationPage(BaseModel):
    calibration: Mode
    active: int = Field(description="The version in use, or 0 for the defaults.")
    versions: list[Calibration]
    next: str | None


class Activation(BaseModel):
    active: int


class ItemParameters(BaseModel):
    prior: ByState
    right: ByState = Field(description="The chance of a right answer to a typical question. Never fitted.")
    growth: float = Field(description="The rise in logits for each unit of log(1 + sittings).")
    prerequisite_strength: float | None = Field(
        description="0 for none, 1 by default. Null without prerequisites, or with an expert's table."
    )


class QuestionParameters(BaseModel):
    difficulty: float = Field(description="In logits, against a typical question on its items.")


class CalibrationParameters(BaseModel):
    """What a version says of the course as it now stands."""

    version: int
    half_life_days: float = Field(
        description="After this long unseen, a figure is half way to its faded form."
    )
    items: dict[str, ItemParameters]
    questions: dict[str, QuestionParameters]


class ReplayedScores(BaseModel):
    predictions: list[float | None] = Field(examples=[[0.56, 0.61, None, None]])
