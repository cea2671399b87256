"""Request bodies, and the replies as OpenAPI describes them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.kit.fields import Body, Id

MAX_STUDENTS = 10_000


class PredictionRequest(Body):
    students: list[dict[str, Any]] = Field(
        max_length=MAX_STUDENTS,
        description="Each student's attributes, any of which may be missing or null.",
        examples=[[{"G1": 12, "G2": 13}]],
    )
    model: Id | None = Field(None, description="Default: the subject's active model.", examples=[None])
    subject: Id | None = Field(None, examples=["default"])


class Grading(BaseModel):
    target: str
    scale: list[float] | None = Field(description="The lowest and highest mark. Null for a target of labels.")
    bands: dict[str, float] | list[str]
    pass_mark: float | str | None
    rows: int


class TrainedOn(Grading):
    data: str


class Influence(BaseModel):
    attribute: str
    value: float | str
    direction: Literal["up", "down"] | None = Field(description="Up is towards the better bands.")
    shift: float = Field(description="The probability that moves to other bands if this is withheld.")
    alone: bool = Field(description="If true, `shift` is what it moves when nothing else is known.")


class Prediction(BaseModel):
    band: str
    probabilities: dict[str, float]
    risk: float | None = Field(description="The probability of missing the pass mark.")
    influences: list[Influence]
    informed: bool = Field(description="False if no attribute was known, so that this is anyone's outlook.")
    unrecognised: list[str] = Field(description="Attributes read as missing: training never saw their text.")


class Predictions(BaseModel):
    model: str
    subject: str
    version: int
    trained_on: TrainedOn
    predictions: list[Prediction]


class ClassPredictions(Predictions):
    columns: list[str]
    rows: list[list[str]]
    students: list[str] = Field(description="By row: the name or else the id, if the file has either.")
    row_numbers: list[int] = Field(description="As a spreadsheet program counts.")
    notes: list[str]
    used: list[str]
    passed_through: list[str] = Field(description="The columns that played no part.")
    absent: list[str] = Field(description="The model's attributes that the file lacks.")


class ColumnRole(BaseModel):
    column: str
    role: str = Field(examples=["earlier_grade", "sensitive"])
    reason: str | None


class Preview(Grading):
    band_counts: dict[str, int]
    earlier_grades: list[str]
    attributes: list[str]
    columns: list[ColumnRole]
    left_out: list[ColumnRole]
    notes: list[str]


class ModelSummary(BaseModel):
    model: str
    subject: str
    version: int
    active: bool
    created_at: datetime | None
    algorithm: str
    trained_on: TrainedOn
    attributes: list[str]
    metrics: dict[str, float]


class ModelReport(ModelSummary):
    """Also holds the rest of the training job's result."""

    model_config = ConfigDict(extra="allow")


class ModelPage(BaseModel):
    models: list[ModelSummary]
    next: str | None


class ComparisonSummary(BaseModel):
    comparison: str
    created_at: datetime
    source: str
    rows: int
    algorithms: list[str] = Field(description="The most accurate first.")


class ComparisonReport(ComparisonSummary):
    """Also holds the rest of the comparison job's result."""

    model_config = ConfigDict(extra="allow")


class ComparisonPage(BaseModel):
    comparisons: list[ComparisonSummary]
    next: str | None
