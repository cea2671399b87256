from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from app.errors import Invalid
from app.evidence.records import Record, fault_in
from app.kit import times
from app.kit.fields import MAX_ID_LENGTH, Body
from app.kit.times import Time
from app.learner.course import STATES

MAX_RECORDS = 10_000
MAX_POINTS = 1e15
MAX_HINTS = 1_000_000
# `fault_in` checks the rest of what makes an id, for JSON and every other way in alike.
_Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH)]
_Weight = Annotated[float, Field(ge=0, strict=True)]


class Likelihood(Body):
    E: _Weight
    F: _Weight
    A: _Weight
    N: _Weight


class RecordDocument(Body):
    """One of `score`, `state` and `likelihood`, on one of `question` and `item`."""

    id: _Id | None = Field(default=None, description="Unique in the course. It makes a resend harmless.")
    student: _Id
    question: _Id | None = None
    item: _Id | None = None
    score: Annotated[float, Field(ge=0, le=1, strict=True)] | None = None
    state: Literal["E", "F", "A", "N"] | None = Field(default=None, description="A direct observation.")
    likelihood: Likelihood | None = None
    at: Time | None = Field(default=None, description="When it was answered. Default: on receipt.")
    attempt: _Id | None = Field(
        default=None,
        description="One attempt at one quiz. A student's records that share it are one sitting.",
    )
    points: Annotated[float, Field(gt=0, le=MAX_POINTS, strict=True)] | None = Field(
        default=None, description="The marks available. Default: 1."
    )
    hints: Annotated[int, Field(ge=0, le=MAX_HINTS, strict=True)] | None = Field(
        default=None, description="How many hints the student took."
    )
    held: bool | None = Field(
        default=None, description="True in a list if it does not count yet. Ignored on input."
    )

    def to_record(self, place: str = "record") -> Record:
        weights = self.likelihood
        record = Record(
            self.student,
            self.question,
            self.item,
            self.score,
            None if self.state is None else STATES.index(self.state),
            None if weights is None else (weights.E, weights.F, weights.A, weights.N),
            None if self.at is None else times.to_microseconds(self.at),
            self.id,
            self.attempt,
            self.points,
            self.hints,
        )
        if fault := fault_in(record):
            raise Invalid(f"{place}: {fault}.")
        return record

    @classmethod
    def from_record(cls, record: Record, *, held: bool = False) -> "RecordDocument":
        at: datetime | None = None if record.at is None else times.to_datetime(record.at)
        state = None if record.state is None else STATES[record.state]
        likelihood = record.likelihood and dict(zip(STATES, record.likelihood, strict=True))
        changed = {"at": at, "state": state, "likelihood": likelihood, "held": held or None}
        fields = record._asdict() | changed
        return cls.model_validate({field: value for field, value in fields.items() if value is not None})


_EXAMPLE: dict[str, Any] = {
    "evidence": [
        {"id": "a1", "student": "ada", "question": "quiz-1/Q1", "score": 0.5, "at": "2026-03-02T09:14:00Z"},
        {"student": "ada", "item": "expressions", "score": 1},
        {"student": "bo", "item": "loop-condition", "state": "E"},
        {"student": "bo", "item": "expressions", "likelihood": {"E": 0.7, "F": 0.5, "A": 0.2, "N": 0.1}},
    ]
}


class EvidenceBody(Body, json_schema_extra={"examples": [_EXAMPLE]}):
    evidence: list[RecordDocument] = Field(max_length=MAX_RECORDS, fail_fast=True)

    def to_records(self) -> list[Record]:
        return [document.to_record(f"evidence[{index}]") for index, document in enumerate(self.evidence)]


class EvidencePage(BaseModel):
    evidence: list[RecordDocument]
    next: str | None
