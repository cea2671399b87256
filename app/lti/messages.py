"""The claims of a launch (LTI Core 1.3, section 5), and what its roles mean here."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationError

from app.kit.fields import Id

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
MEMBERS_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
LINE_ITEM_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem"
RESULT_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
CANVAS_PARAMETERS = {
    "canvas_user_id": "$Canvas.user.id",
    "canvas_sections": "$com.instructure.User.sectionNames",
    "canvas_own_sections_only": "$Canvas.course.sectionRestricted",
}
_NAMES = TypeAdapter(tuple[str, ...])
# OpenID Connect limits a subject to 255 characters.
Subject = Annotated[Id, Field(max_length=255)]


class Context(BaseModel):
    id: Id
    title: str | None = None
    label: str | None = None


class Members(BaseModel):
    context_memberships_url: Annotated[str, Field(max_length=2000)] | None = None


class Grades(BaseModel):
    lineitems: Annotated[str, Field(max_length=2000)] | None = None
    scope: list[str] = []


class ResourceLink(BaseModel):
    id: Id


class Custom(BaseModel, coerce_numbers_to_str=True):
    """The parameters that we ask of Canvas. One that it cannot fill arrives as written, `$` and all."""

    canvas_user_id: str | None = ""
    canvas_sections: str | None = ""
    canvas_own_sections_only: bool | str | None = False

    @property
    def aliases(self) -> tuple[str, ...]:
        """Canvas's quiz reports know a student only by this id."""
        return (self.canvas_user_id,) if self.canvas_user_id and self.canvas_user_id.isdecimal() else ()

    @property
    def sections(self) -> tuple[str, ...] | None:
        try:
            return _NAMES.validate_json(self.canvas_sections or "")
        except ValidationError:
            return None

    @property
    def own_sections_only(self) -> bool:
        return self.canvas_own_sections_only in (True, "true")


class Person(BaseModel):
    """A platform may withhold all of this."""

    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    email: str | None = None

    @property
    def full_name(self) -> str:
        return self.name or " ".join(filter(None, [self.given_name, self.family_name]))


class Launch(Person):
    iss: str
    aud: str | list[str]
    azp: str | None = None
    exp: FiniteFloat
    iat: FiniteFloat
    nbf: FiniteFloat = 0
    nonce: str
    sub: Subject
    message_type: Literal["LtiResourceLinkRequest"] = Field(alias=f"{CLAIM}message_type")
    version: Literal["1.3.0"] = Field(alias=f"{CLAIM}version")
    deployment_id: Id = Field(alias=f"{CLAIM}deployment_id")
    target: str | None = Field(default=None, alias=f"{CLAIM}target_link_uri")
    roles: list[str] = Field(alias=f"{CLAIM}roles")
    context: Context = Field(alias=f"{CLAIM}context")
    resource_link: ResourceLink = Field(alias=f"{CLAIM}resource_link")
    # PHP writes an empty object as an empty list.
    custom: Annotated[Custom, BeforeValidator(lambda sent: sent or {})] = Field(
        default=Custom(), alias=f"{CLAIM}custom"
    )
    members: Members | None = Field(
        default=None, alias="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
    )
    grades: Grades | None = Field(
        default=None, alias="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
    )


def course_role(roles: Iterable[str]) -> Literal["teacher", "student"] | None:
    """Only roles in the course count. A school-wide instructor may be a learner, or nobody, in this one."""
    found = set()
    for role in roles:
        # A role is "...membership#Learner", "...membership/Learner#SubRole" or, in the old way, "Learner".
        if role.startswith((f"{_MEMBERSHIP}#", f"{_MEMBERSHIP}/")):
            found.add(role[len(_MEMBERSHIP) + 1 :].partition("#")[0])
        else:
            found.add(role)
    return "teacher" if "Instructor" in found else "student" if "Learner" in found else None
