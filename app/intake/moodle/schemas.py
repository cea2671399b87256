from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from app.kit.fields import Body
from app.kit.outbound import Address


class SiteRequest(Body, json_schema_extra={"examples": [{"url": "https://moodle.example.org"}]}):
    url: Address = Field(description="The address of Moodle's front page.")


class Site(BaseModel):
    id: str
    url: str


class SitePage(BaseModel):
    sites: list[Site]
    next: str | None


_EXAMPLE = {"url": "https://moodle.example.org/course/view.php?id=2", "token": "0123456789abcdef" * 2}


class ConnectionRequest(Body, json_schema_extra={"examples": [_EXAMPLE]}):
    url: Address = Field(description="The address of the course's page in Moodle.")
    token: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = Field(
        repr=False, description="A web service token of one of its editing teachers. It is never shown again."
    )
