from typing import Any, Literal

from pydantic import BaseModel, Field


class JobStarted(BaseModel):
    job: str = Field(description="Follow it at `GET /v1/jobs/{job}`.")


class JobState(BaseModel):
    kind: str
    status: Literal["queued", "running", "done", "failed"]
    progress: float = Field(examples=[0.4])
    result: dict[str, Any] | None
    error: str | None = Field(description="Why it failed.")
    problem: dict[str, Any] | None = Field(description="The same failure as a problem document.")
