from typing import Any, Literal

from pydantic import BaseModel, Field

from app.evidence.schemas import RecordDocument
from app.mastery.schemas import StudentMastery
from app.students.schemas import StudentDocument


class LoggedRecord(BaseModel):
    status: Literal["in force", "corrected", "voided"]
    record: RecordDocument


class StudentExport(BaseModel):
    course: str
    student: StudentDocument
    evidence: list[LoggedRecord] = Field(description="Every version of every record, oldest first.")
    mastery: StudentMastery
    inbox: list[dict[str, Any]] = Field(description="Statements of theirs that were rejected.")


class Namesake(BaseModel):
    course: str
    id: str


class WholeExport(BaseModel):
    courses: list[StudentExport]
    elsewhere: list[Namesake] = Field(
        description="Other courses' students who have one of the aliases as an id."
    )


class Erasure(BaseModel):
    courses: list[str]
    elsewhere: list[Namesake] = Field(
        description="Other courses' students who have one of the aliases as an id. Nobody declared them "
        "the same person there, so they were left alone."
    )
