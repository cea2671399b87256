from pydantic import BaseModel, Field

from app.access.schemas import StoredTime
from app.kit.fields import Body, Id
from app.kit.times import Time


class Profile(Body, json_schema_extra={"examples": [{"display_name": "Ada L.", "section": "9B"}]}):
    display_name: Id | None = None
    section: Id | None = None
    active: bool | None = Field(
        None, description="False for a leaver, who is in no list and keeps their evidence."
    )
    since: Time | None = Field(None, description="When they changed section or left. Without it, now.")


class NewStudent(Body):
    id: Id
    display_name: Id | None = None
    section: Id | None = None


class GroupChange(Body, json_schema_extra={"examples": [{"students": ["ada"], "section": "9B"}]}):
    students: list[Id] = Field(min_length=1, max_length=10_000)
    section: Id | None = None
    active: bool | None = Field(None, description="False for leavers.")
    since: Time | None = Field(None, description="When they changed section or left. Without it, now.")


class Aliases(Body, json_schema_extra={"examples": [{"aliases": ["ada@example.org"]}]}):
    aliases: list[Id] = Field(min_length=1, max_length=100)


class TokenRequest(Body, json_schema_extra={"examples": [{"hours": 2}]}):
    hours: float = Field(12, gt=0, le=24 * 366, description="How long the token lasts.")


class PastSection(BaseModel):
    section: str | None
    until: StoredTime


class StudentDocument(BaseModel):
    id: str
    display_name: str | None
    section: str | None
    aliases: list[str]
    active: bool
    left_at: StoredTime | None
    past_sections: list[PastSection]


class StudentPage(BaseModel):
    students: list[StudentDocument]
    next: str | None
