from datetime import datetime

from pydantic import BaseModel, Field

from app.kit.fields import Body, Id, Text
from app.kit.outbound import Address

_EXAMPLE = {
    "issuer": "https://lms.example.org",
    "client_id": "g3HvzizeJX",
    "deployment_ids": ["3"],
    "auth_url": "https://lms.example.org/mod/lti/auth.php",
    "token_url": "https://lms.example.org/mod/lti/token.php",
    "jwks_url": "https://lms.example.org/mod/lti/certs.php",
}


class PlatformRequest(Body, json_schema_extra={"examples": [_EXAMPLE]}):
    name: Id | None = None
    issuer: Id
    client_id: Id
    deployment_ids: list[Id] = Field(min_length=1, max_length=1000)
    auth_url: Address
    token_url: Address
    jwks_url: Address
    audience: Id | None = Field(default=None, description="For token requests, if not `token_url`.")
    sites: list[Address] = Field(
        default=[], max_length=20, description="Other addresses of the LMS that serve class lists or grades."
    )


class Platform(PlatformRequest):
    id: str
    deployment_ids: list[Id] = Field(description="Empty if its registration named none: then any is taken.")

    @property
    def origins(self) -> list[str]:
        """All that the service may call for this platform."""
        return [self.auth_url, self.token_url, self.jwks_url, *self.sites]

    @property
    def is_moodle(self) -> bool:
        return self.token_url == f"{self.issuer}/mod/lti/token.php"


class PlatformPage(BaseModel):
    platforms: list[Platform]
    next: str | None


class RegistrationRequest(Body, json_schema_extra={"examples": [{"sites": ["https://lms.example.org"]}]}):
    sites: list[Address] = Field(min_length=1, max_length=20, description="The LMS's addresses.")


class RegistrationLink(BaseModel):
    url: str = Field(description="To paste into the LMS. It works once.")
    expires: datetime


class ScoreRequest(Body, json_schema_extra={"examples": [{"chapters": ["Fractions"]}]}):
    chapters: list[Text] = Field(min_length=1, max_length=200)


class StudentScores(BaseModel):
    student: str
    name: str
    scores: dict[str, int] = Field(description="Out of 100, for the chapters in which they were assessed.")


class ScorePreview(BaseModel):
    warning: str
    chapters: list[str]
    students: list[StudentScores]
