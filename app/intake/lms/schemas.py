from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field


class LinkState(BaseModel):
    site: str
    lms_course: str = Field(description="The LMS's own id for the course.")
    title: str
    ran_at: datetime | None
    succeeded_at: datetime | None
    due_at: datetime
    problem: str | None = Field(description="Why the last run failed, and what to do about it.")
    report: dict[str, Any] | None = Field(description="What the last successful run brought.")
