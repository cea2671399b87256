from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from app.access.callers import Role
from app.kit import times
from app.kit.fields import Body, CourseId, Id

# Read from the microseconds that tables hold.
StoredTime = Annotated[datetime, BeforeValidator(times.to_datetime)]


class KeyRequest(
    Body, json_schema_extra={"examples": [{"name": "Moodle", "role": "lms", "courses": ["cpp"]}]}
):
    name: Id
    role: Role
    courses: list[CourseId] = Field(default=[], max_length=10_000)


class NewKey(BaseModel):
    id: str
    key: str = Field(description="The secret. It is stored hashed, and cannot be shown again.")


class Key(BaseModel):
    id: str
    name: str
    role: Role
    courses: list[str]
    created_at: StoredTime


class KeyPage(BaseModel):
    keys: list[Key]
    next: str | None


class AuditEntry(BaseModel):
    at: StoredTime
    key_id: str | None
    key_name: str
    action: str
    course: str | None
    detail: str


class AuditPage(BaseModel):
    entries: list[AuditEntry]
    next: str | None
