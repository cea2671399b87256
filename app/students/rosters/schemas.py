from datetime import datetime

from pydantic import BaseModel, Field


class Merge(BaseModel):
    """Two students of the course who became one. Removing the alias undoes it."""

    student: str
    alias: str


class Skipped(BaseModel):
    row: int
    reason: str


class RosterChange(BaseModel):
    id: int | None = Field(None, description="For undoing it. Null if nothing was changed.")
    dry_run: bool
    id_columns: list[str] = Field(description="The columns that were read as ids.")
    columns: dict[str, str] = Field(description="The role that each column was read in.")
    added: int = Field(description="Students who are new to the course.")
    updated: int
    unchanged: int
    merged: list[Merge]
    skipped: list[Skipped]
    notes: list[str]


class StoredRoster(BaseModel):
    id: int
    at: datetime
    key_name: str
    added: int
    updated: int


class RosterList(BaseModel):
    rosters: list[StoredRoster] = Field(description="The newest 1,000, newest first.")
