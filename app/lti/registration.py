"""Dynamic registration (https://www.imsglobal.org/spec/lti-dr/v1p0), through a link that an admin made."""

import asyncio
import secrets
from typing import Any

import httpx
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from app.access import audit
from app.access.callers import Caller
from app.access.secrets import digest
from app.errors import Forbidden, Invalid
from app.kit import times
from app.kit.db.database import Database
from app.kit.fields import Id
from app.kit.outbound import Address, Outbound, SiteFailure, origin, read_reply
from app.lti import messages
from app.lti.platforms import add_platform
from app.lti.schemas import Platform, RegistrationLink, RegistrationRequest
from app.lti.tables import registration_links
from app.settings import Settings

_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
_SCOPES = (messages.MEMBERS_SCOPE, messages.LINE_ITEM_SCOPE, messages.RESULT_SCOPE, messages.SCORE_SCOPE)
# Canvas withholds names and addresses unless it is asked in its own words.
_FOR_CANVAS = {
    "https://canvas.instructure.com/lti/privacy_level": "public",
    "custom_parameters": messages.CANVAS_PARAMETERS,
}
_SPENT = "This address was used already or has expired. masterymap's admin can make another on the LMS page."


class _Product(BaseModel):
    product_family_code: str = ""


class _Configuration(BaseModel):
    issuer: Id
    authorization_endpoint: Address
    token_endpoint: Address
    jwks_uri: Address
    registration_endpoint: Address
    authorization_server: Id | None = None
    scopes_supported: list[str] = list(_SCOPES)
    product: _Product = Field(
        default=_Product(), alias="https://purl.imsglobal.org/spec/lti-platform-configuration"
    )


class _Tool(BaseModel):
    deployment_id: Id | None = None


class _Registered(BaseModel):
    client_id: Id
    tool: _Tool = Field(default=_Tool(), alias=_TOOL)


def make_link(connection: Connection, caller: Caller, request: RegistrationRequest) -> RegistrationLink:
    secret, now = secrets.token_urlsafe(32), times.now()
    sites = list(dict.fromkeys(map(origin, request.sites)))
    connection.execute(delete(registration_links).where(registration_links.c.expires_at <= now))
    row = {"digest": digest(secret), "sites": sites, "made_by": caller.name, "expires_at": now + times.DAY}
    connection.execute(insert(registration_links), row)
    audit.record(connection, caller, "platform.invite", detail=", ".join(sites))
    url = Settings().address(f"/lti/register/{secret}")
    return RegistrationLink(url=url, expires=times.to_datetime(now + times.DAY))


async def register(database: Database, secret: str, *, configuration_url: str, token: str) -> Platform:
    """Calls only the addresses that the admin named when making the link."""

    def read_link() -> Any:
        with database.read() as connection:
            return connection.execute(select(registration_links).where(_is_open(secret))).first()

    if not (link := await asyncio.to_thread(read_link)):
        raise Forbidden(_SPENT)
    if not configuration_url or not (token.isascii() and token.isprintable()):
        raise Invalid(
            "Paste this address into your LMS as a tool's registration address. It does nothing by itself."
        )
    headers = {"Accept": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
    async with Outbound(link.sites) as outbound:
        try:
            outbound.check(configuration_url)
        except SiteFailure as failure:
            raise Forbidden(failure.detail) from None
        reply = await outbound.request("GET", configuration_url, headers=headers, retry=False)
        lms = read_reply(reply, _Configuration, "its OpenID configuration")
        # The issuer too, or one LMS could register under another's name and sign in as its teachers.
        for address in (lms.issuer, lms.authorization_endpoint, lms.token_endpoint, lms.jwks_uri):
            outbound.check(address)
        tool = _tool_configuration(lms)
        reply = await outbound.request(
            "POST", lms.registration_endpoint, headers=headers, json=tool, retry=False
        )
        registered = read_reply(reply, _Registered, "a registration")
    platform = Platform(
        id="",
        name=httpx.URL(configuration_url).host,
        issuer=lms.issuer,
        client_id=registered.client_id,
        deployment_ids=list(filter(None, [registered.tool.deployment_id])),
        auth_url=lms.authorization_endpoint,
        token_url=lms.token_endpoint,
        jwks_url=lms.jwks_uri,
        audience=lms.authorization_server,
        sites=link.sites,
    )

    def store(connection: Connection) -> Platform:
        if not connection.execute(delete(registration_links).where(_is_open(secret))).rowcount:
            raise Forbidden(_SPENT)
        return add_platform(connection, Caller(None, link.made_by, "admin"), platform)

    return await asyncio.to_thread(database.write, store)


def _is_open(secret: str) -> ColumnElement[bool]:
    return (registration_links.c.digest == digest(secret)) & (registration_links.c.expires_at > times.now())


def _tool_configuration(lms: _Configuration) -> dict[str, Any]:
    settings = Settings()
    launch = settings.address("/lti/launch")
    is_canvas = lms.product.product_family_code == "canvas"
    message: dict[str, Any] = {
        "type": "LtiResourceLinkRequest",
        "label": "masterymap",
        "target_link_uri": launch,
    }
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "initiate_login_uri": settings.address("/lti/login"),
        "redirect_uris": [launch],
        "client_name": "masterymap",
        "jwks_uri": settings.address("/lti/jwks"),
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": " ".join(scope for scope in _SCOPES if scope in lms.scopes_supported),
        _TOOL: {
            "domain": httpx.URL(launch).netloc.decode(),
            "target_link_uri": launch,
            "description": "Shows what each student knows.",
            "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
            "messages": [message | ({"placements": ["course_navigation"]} if is_canvas else {})],
            **(_FOR_CANVAS if is_canvas else {}),
        },
    }
