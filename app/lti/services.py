"""Calls to a platform's services: Names and Roles, and Assignment and Grade Services."""

import secrets
import time
from collections.abc import AsyncIterator, Sequence
from typing import Annotated, Any

import httpx
from joserfc import jwt
from joserfc.jwk import RSAKey
from pydantic import BaseModel, Field, FiniteFloat

from app.formats.limits import MEGABYTE
from app.kit import times
from app.kit.outbound import Outbound, SiteFailure, read_reply
from app.lti.messages import CLAIM, Custom, Person, Subject
from app.lti.schemas import Platform

MAX_MEMBERS = 20_000
_MAX_PAGES = 500
_MAX_BYTES = 32 * MEGABYTE
_MEDIA = "application/vnd.ims.{}+json".format


class _Message(BaseModel):
    custom: Custom = Field(default=Custom(), alias=f"{CLAIM}custom")


class Member(Person, coerce_numbers_to_str=True):
    user_id: Subject
    roles: list[str]
    status: str | None = None
    ext_user_username: str | None = None
    message: Sequence[_Message] = ()

    @property
    def custom(self) -> Custom:
        return self.message[0].custom if self.message else Custom()


class LineItem(BaseModel):
    id: str
    resourceId: str | None = None


class Result(BaseModel, coerce_numbers_to_str=True):
    userId: str
    resultScore: FiniteFloat | None = None
    resultMaximum: FiniteFloat | None = None


class _Members(BaseModel):
    members: list[Member]


class _Token(BaseModel):
    access_token: Annotated[str, Field(pattern=r"^[!-~]+$")]
    expires_in: FiniteFloat = 3600


class PlatformClient:
    def __init__(self, outbound: Outbound, platform: Platform, key: RSAKey, scopes: Sequence[str]) -> None:
        self._outbound = outbound
        self._platform = platform
        self._key = key
        self._scopes = scopes
        self._token = ""
        self._renew_at = 0.0

    async def members(self, address: str) -> list[Member]:
        members: list[Member] = []
        async for page in self._pages(address, "lti-nrps.v2.membershipcontainer"):
            members += read_reply(page, _Members, "its class list").members
            if len(members) > MAX_MEMBERS:
                raise SiteFailure(f"The LMS course has more than {MAX_MEMBERS:,} people, which is the limit.")
        return members

    async def line_items(self, address: str) -> list[LineItem]:
        pages = self._pages(address, "lis.v2.lineitemcontainer")
        return [
            item async for page in pages for item in read_reply(page, list[LineItem], "its grade columns")
        ]

    async def add_line_item(self, address: str, *, label: str, resource_id: str, maximum: float) -> LineItem:
        body = {"label": label, "resourceId": resource_id, "scoreMaximum": maximum, "tag": "mastery"}
        # Not retried: if only the reply was lost, a second try would make a second column.
        reply = await self._request("POST", address, "lis.v2.lineitem", json=body, retry=False)
        return read_reply(reply, LineItem, "a new grade column")

    async def results(self, item: LineItem) -> list[Result]:
        pages = self._pages(self._below(item, "results"), "lis.v2.resultcontainer")
        return [result async for page in pages for result in read_reply(page, list[Result], "its grades")]

    async def send_score(self, item: LineItem, user: str, score: float | None, maximum: float) -> bool:
        """None clears the grade. False if the platform refuses this one, as for someone who has just left."""
        body: dict[str, Any] = {
            "userId": user,
            "timestamp": times.to_datetime(times.now()).isoformat(timespec="milliseconds"),
            "activityProgress": "Initialized" if score is None else "Completed",
            "gradingProgress": "NotReady" if score is None else "FullyGraded",
        }
        body |= {} if score is None else {"scoreGiven": score, "scoreMaximum": maximum}
        reply = await self._request("POST", self._below(item, "scores"), "lis.v1.score", json=body)
        if not reply.is_success and reply.status_code not in (400, 404, 409, 422):
            raise SiteFailure(f"The LMS answered HTTP {reply.status_code} to a score.")
        return reply.is_success

    def _below(self, item: LineItem, segment: str) -> str:
        """A line item's address may have a query, which stays at the end."""
        path, mark, query = item.id.partition("?")
        return f"{path.rstrip('/')}/{segment}{mark}{query}"

    async def _pages(self, first: str, media: str) -> AsyncIterator[httpx.Response]:
        address, size = first, 0
        for _ in range(_MAX_PAGES):
            page = await self._request("GET", address, media, limit=_MAX_BYTES)
            yield page
            size += len(page.content)
            if "next" not in page.links:
                return
            if size > _MAX_BYTES or (following := page.links["next"]["url"]) == address:
                break
            address = following
        raise SiteFailure("The LMS sent a list that does not end.")

    async def _request(self, method: str, address: str, media: str, **options: Any) -> httpx.Response:
        self._outbound.check(address)
        if time.monotonic() >= self._renew_at:
            await self._renew_token()
        headers = {"Authorization": f"Bearer {self._token}", "Accept": _MEDIA(media)}
        headers |= {"Content-Type": _MEDIA(media)} if method == "POST" else {}
        reply = await self._outbound.request(method, address, headers=headers, **options)
        if reply.status_code in (401, 403):
            raise SiteFailure(
                "The LMS does not let this tool use its class list or gradebook. Ask the LMS's admin to turn "
                "on that service in the tool's settings."
            )
        return reply

    async def _renew_token(self) -> None:
        platform, now = self._platform, times.now() // times.SECOND
        claims = {
            "iss": platform.client_id,
            "sub": platform.client_id,
            "aud": platform.audience or platform.token_url,
            "iat": now - 5,
            "exp": now + 300,
            "jti": secrets.token_urlsafe(16),
        }
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": jwt.encode({"alg": "RS256", "kid": self._key.kid}, claims, self._key),
            "scope": " ".join(self._scopes),
        }
        reply = await self._outbound.request("POST", platform.token_url, data=form)
        if reply.status_code in (400, 401, 403):
            raise SiteFailure(
                "The LMS refused to give this tool access. Ask the LMS's admin to check that the tool is "
                "active, that its services are on, and that the LMS can reach the tool's key set address."
            )
        token = read_reply(reply, _Token, "access")
        self._token, self._renew_at = token.access_token, time.monotonic() + token.expires_in / 2
