from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from app.evidence.schemas import RecordDocument
from app.evidence.verdicts import Status
from app.mastery.schemas import StudentMastery
from app.students.schemas import StudentDocument


class LoggedRecord(BaseModel):
    status: Status = Field(description="`repeated`: another source gave the same mark.")
    record: RecordDocument


class StudentExport(BaseModel):
    course: str
    student: StudentDocument
    evidence: list[LoggedRecord] = Field(description="Every version of every record, oldest first.")
    mastery: StudentMastery
    inbox: list[dict[str, Any]] = Field(description="Statements of theirs that were rejected.")
    other: dict[str, list[dict[str, Any]]] = Field(
        description="Their rows in every other table, by its name."
    )


class Namesake(BaseModel):
    course: str
    id: str


class WaitingAnswer(BaseModel):
    lms_course: str
    question: str
    score: float
    at: datetime | None


class WholeExport(BaseModel):
    courses: list[StudentExport]
    waiting: list[WaitingAnswer] = Field([], description="From LMS courses that no course has taken yet.")
    elsewhere: list[Namesake] = Field(
        description="Other courses' students who have one of the aliases as an id."
    )


class Erasure(BaseModel):
    courses: list[str]
    elsewhere: list[Namesake] = Field(
        description="Other courses' students who have one of the aliases as an id. Nobody declared them "
        "the same person there, so they were left alone."
    )
    job: str | None = Field(
        None, description="Only if a long read delays clearing the disk: the job that does it."
    )
