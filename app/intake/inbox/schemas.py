from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.courses.schemas import WaitingQuestion

Source = Literal["xapi", "file"]
Fate = Literal["accepted", "held", "duplicate", "regraded", "void", "undone", "ignored", "rejected"]


class Arrivals(BaseModel):
    source: Source
    outcome: Fate = Field(description="What became of them on arrival.")
    reason: str | None
    subject: str | None = Field(description="The verb, question or LMS course that they were about.")
    count: int
    last_at: datetime


class Rejection(BaseModel):
    at: datetime
    reason: str
    statement: str = Field(description="The statement's id, as the reply to its sender gave it.")
    position: int = Field(description="Its place in its batch, from 0.")
    subject: str | None
    student: str | None = Field(description="Null unless the course knows the student.")


class Inbox(BaseModel):
    totals: dict[Fate, int]
    arrivals: list[Arrivals] = Field(description="Newest first.")
    rejected: list[Rejection] = Field(description="The newest 500, newest first.")
    waiting: list[WaitingQuestion] = Field(description="Up to 1,000 unmapped questions, most held first.")
    waiting_count: int
    counting: int = Field(description="Records that count now, however they came.")
    held: int = Field(description="Records held now, over all unmapped questions.")
