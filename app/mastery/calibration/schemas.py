from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from app.kit.fields import Body

ByState = Annotated[dict[str, float], Field(examples=[{"E": 0.4, "F": 0.3, "A": 0.2, "N": 0.1}])]


class CalibrationOptions(Body, json_schema_extra={"examples": [{"replace_tables": False}]}):
    replace_tables: bool = Field(
        default=False,
        strict=True,
        description="Fit the items that have an expert's table too. The course document keeps its tables.",
    )


class Accuracy(BaseModel):
    """Of the predictions of each next answer of the held-out students."""

    log_loss: float = Field(description="Lower is better. It decides whether a calibration takes effect.")
    auc: float | None = Field(description="Null unless some answers were right and some wrong.")
    calibration_error: float = Field(description="The mean gap between a stated chance and what happened.")


class Report(BaseModel):
    students: int
    answers: int
    held_out_students: int
    held_out_answers: int
    before: Accuracy = Field(description="With the parameters in use when the calibration began.")
    after: Accuracy
    better: bool
    replace_tables: bool


class Calibration(Report):
    version: int
    active: bool
    created_at: datetime


class CalibrationPage(BaseModel):
    active: int = Field(description="The version in use, or 0 for the defaults.")
    versions: list[Calibration]
    next: str | None


class Activation(BaseModel):
    active: int


class ItemParameters(BaseModel):
    prior: ByState
    right: ByState = Field(description="The chance of a right answer to a typical question, in each state.")
    learning: dict[str, float] = Field(
        description="The chance of leaving each state upward between sittings."
    )
    forgetting: dict[str, float] = Field(description="And downward.")
    prerequisite_strength: float | None = Field(
        description="0 for none, 1 by default. Null without prerequisites, or with an expert's table."
    )


class QuestionParameters(BaseModel):
    difficulty: float = Field(description="In logits, against a typical question on its items.")
    discrimination: float = Field(description="How sharply it tells states apart. 1 is typical.")
    weight: float = Field(description="How many answers one answer counts for.")


class CalibrationParameters(BaseModel):
    """What a version says of the course as it now stands."""

    version: int
    items: dict[str, ItemParameters]
    questions: dict[str, QuestionParameters]


class Predictions(BaseModel):
    predictions: list[float | None] = Field(examples=[[0.56, 0.61, None, None]])
