from pydantic import BaseModel, Field


class Merge(BaseModel):
    """Two students of the course who became one. Removing the alias undoes it."""

    student: str
    alias: str


class Skipped(BaseModel):
    row: int
    reason: str


class RosterChange(BaseModel):
    dry_run: bool
    id_columns: list[str] = Field(description="The columns that were read as ids.")
    added: int = Field(description="Students who are new to the course.")
    updated: int
    unchanged: int
    merged: list[Merge]
    skipped: list[Skipped]
