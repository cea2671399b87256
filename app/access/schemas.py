import re
from datetime import datetime
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from app.access.callers import CourseRole, KeyRole
from app.kit import times
from app.kit.fields import Body, CourseId, Id


def _checked_email(text: str) -> str:
    if not re.fullmatch(r"[^@\s,;<>]+@[^@\s,;<>]+", text.strip()):
        raise ValueError("give one address, such as kim@school.example")
    return text.strip().lower()


# Read from the microseconds that tables hold.
StoredTime = Annotated[datetime, BeforeValidator(times.to_datetime)]
Email = Annotated[Id, AfterValidator(_checked_email), Field(examples=["kim@school.example"])]
Courses = Annotated[list[CourseId], Field(max_length=10_000)]
# An empty list is refused, since some would mean none by it and others all.
Sections = Annotated[
    Annotated[list[Id], Field(min_length=1, max_length=1000)] | None,
    Field(description="Only these sections' students are reached. Without it, all are."),
]


class KeyRequest(
    Body, json_schema_extra={"examples": [{"name": "Moodle", "role": "lms", "courses": ["cpp"]}]}
):
    name: Id
    role: KeyRole
    courses: Courses = Field(default=[])
    sections: Sections = None

    @model_validator(mode="after")
    def _only_readers_have_sections(self) -> Self:
        if self.sections and self.role not in ("teacher", "viewer"):
            raise ValueError("only a teacher's or a viewer's key can list `sections`")
        return self


class KeyChange(Body, json_schema_extra={"examples": [{"add_courses": ["cpp"], "sections": ["9B"]}]}):
    """What is left out stays as it is."""

    add_courses: Courses = Field(default=[])
    remove_courses: Courses = Field(default=[])
    sections: Sections = None


class NewKey(BaseModel):
    id: str
    key: str = Field(description="The secret. It is stored hashed, and cannot be shown again.")


class Key(BaseModel):
    id: str
    name: str
    role: KeyRole
    courses: list[str]
    sections: list[str] | None
    from_settings: bool = Field(description="Whether it is the key in MASTERYMAP_ADMIN_KEY.")
    created_at: StoredTime


class KeyPage(BaseModel):
    keys: list[Key]
    next: str | None


class NewToken(BaseModel):
    key: str = Field(description="A bearer key. `/enter/KEY` is also a link to the student's own page.")
    expires: datetime


class Membership(Body, json_schema_extra={"examples": [{"role": "teacher", "sections": ["9B"]}]}):
    role: CourseRole
    sections: Sections = None

    @model_validator(mode="after")
    def _owners_see_all(self) -> Self:
        if self.sections and self.role == "owner":
            raise ValueError("an owner decides who sees each section, and so cannot be limited to some")
        return self

    def __str__(self) -> str:
        return f"{self.role} of {', '.join(self.sections or ['all sections'])}"


class CourseMembership(Membership):
    course: CourseId


class Member(BaseModel):
    id: str
    name: str
    email: str | None
    role: CourseRole
    sections: list[str] | None


class MemberPage(BaseModel):
    members: list[Member]
    next: str | None


class Person(BaseModel):
    id: str
    name: str
    email: str | None
    admin: bool
    has_password: bool
    issuers: list[str] = Field(description="The providers and LMSs through which they sign in.")
    courses: list[CourseMembership]
    created_at: StoredTime


class PersonPage(BaseModel):
    people: list[Person]
    next: str | None


class PersonChange(Body, json_schema_extra={"examples": [{"name": "Kim Day"}]}):
    name: Id | None = None
    email: Email | None = None
    admin: bool | None = None


class NewAccount(Body):
    name: Annotated[Id, BeforeValidator(str.strip)]
    email: Email | None = None
    password: str = ""


class InvitationRequest(
    Body,
    json_schema_extra={
        "examples": [{"email": "kim@school.example", "membership": {"course": "cpp", "role": "teacher"}}]
    },
):
    email: Email
    admin: bool = False
    membership: CourseMembership | None = None


class Invitation(BaseModel):
    id: str
    email: str | None
    admin: bool
    membership: CourseMembership | None
    expires: StoredTime


class InvitationPage(BaseModel):
    invitations: list[Invitation]
    next: str | None


class NewLink(BaseModel):
    link: str = Field(description="It works once, and cannot be shown again. Pass it on yourself.")
    expires: StoredTime


class AuditEntry(BaseModel):
    at: StoredTime
    key_id: str | None
    person_id: str | None
    key_name: str = Field(description="The name of the key or the person.")
    action: str
    course: str | None
    detail: str


class AuditPage(BaseModel):
    entries: list[AuditEntry]
    next: str | None
