from pydantic import BaseModel, Field

from app.kit.fields import Body, Id


class Profile(Body, json_schema_extra={"examples": [{"display_name": "Ada L.", "section": "9B"}]}):
    display_name: Id | None = None
    section: Id | None = None


class Aliases(Body, json_schema_extra={"examples": [{"aliases": ["ada@example.org"]}]}):
    aliases: list[Id] = Field(min_length=1, max_length=100)


class StudentDocument(BaseModel):
    id: str
    display_name: str | None
    section: str | None
    aliases: list[str]


class StudentPage(BaseModel):
    students: list[StudentDocument]
    next: str | None
