from typing import Literal

from pydantic import BaseModel, Field

FlagName = Literal["miskeyed", "not_discriminating", "too_easy", "too_hard"]


class QuestionQuality(BaseModel):
    question: str = Field(examples=["quiz-1/Q1"])
    text: str | None
    items: list[str]
    students: int = Field(description="How many have answered it. Only first answers count.")
    mean_score: float | None
    discrimination: float | None = Field(
        description="The correlation of its scores with the same students' other answers, from -1 to 1."
    )
    judged: bool = Field(description="False while too few have answered to say anything.")
    left_out: bool = Field(description="Whether a teacher has stopped its answers from counting.")
    flag: FlagName | None
    reason: str


class QualityReport(BaseModel):
    summary: str
    flagged: int
    questions: list[QuestionQuality] = Field(
        description="Left-out ones first, then flagged ones, the gravest at the top."
    )
    next: str | None
