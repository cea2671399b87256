"""Signing in with a school's Google or Microsoft account, through OpenID Connect's code flow with PKCE."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection

from app.access import account_links, invitations, people, sign_ins
from app.access.schemas import Email
from app.errors import Forbidden, NotFound, Problem
from app.kit.fields import is_id
from app.settings import Settings

if TYPE_CHECKING:
    from authlib.integrations.starlette_client import StarletteOAuth2App

RETURN_PATH = "/login/school/return"
log = logging.getLogger(__name__)


class Attempt(NamedTuple):
    """What ties the provider's answer to the browser that asked for it."""

    state: str
    nonce: str
    code_verifier: str


class Identity(NamedTuple):
    issuer: str
    subject: str
    name: str | None
    email: str | None
    email_is_verified: bool


class ProviderFailure(Problem):
    status = 502


@cache
def provider_name() -> str | None:
    """What the sign-in button calls the provider, or None if none is set up."""
    settings = Settings()
    return settings.oidc_name if settings.oidc_issuer else None


async def start() -> tuple[str, Attempt]:
    """The provider's address to send the browser to, and what the browser must bring back."""
    with _failures_as_problems():
        asked = await _client().create_authorization_url(Settings().address(RETURN_PATH))
    return asked["url"], Attempt(*(asked[field] for field in Attempt._fields))


async def finish(code: str, attempt: Attempt) -> Identity:
    """Exchange the code for an ID token, and check its signature, issuer, audience, expiry and nonce."""
    settings, client = Settings(), _client()
    issuer = str(settings.oidc_issuer)
    # Google writes its issuer without the scheme in some tokens.
    spellings = [issuer.rstrip("/"), issuer.rstrip("/") + "/", issuer.removeprefix("https://")]
    with _failures_as_problems():
        token = await client.fetch_access_token(
            settings.address(RETURN_PATH), code=code, code_verifier=attempt.code_verifier
        )
        claims = await client.parse_id_token(
            token,
            nonce=attempt.nonce,
            claims_options={
                "iss": {"essential": True, "values": spellings},
                "aud": {"essential": True, "values": [str(settings.oidc_client_id)]},
            },
        )
    if claims is None or not is_id(str(claims["sub"])):
        raise ProviderFailure("The school's sign-in service did not say who you are.")
    name = claims.get("name")
    # Microsoft sends no `email_verified`. Its optional claim `xms_edov` says the same.
    verified = claims.get("email_verified") is True or claims.get("xms_edov") is True
    return Identity(
        issuer.rstrip("/"),
        str(claims["sub"]),
        name if isinstance(name, str) and is_id(name) else None,
        _as_email(claims.get("email")),
        verified,
    )


def sign_in(connection: Connection, identity: Identity, *, invitation: str = "", reset: str = "") -> str:
    """Sign in the person with this issuer and subject, and give the cookie's token.

    A new identity needs the secret of an invitation or of a reset link, or else a verified address that has
    been invited. It never joins an account by address: whoever made that account may have typed any address.
    """
    which = {"issuer": identity.issuer, "subject": identity.subject}
    person_id = people.find_identity(connection, **which)
    verified = identity.email if identity.email_is_verified else None
    if invitation:
        invited = [invitations.find_invitation(connection, invitation)]
    else:
        invited = invitations.invitations_to(connection, verified) if verified else []
    if reset:
        person_id = account_links.use_reset(connection, reset)
        people.attach_identity(connection, person_id, **which)
    elif person_id is None:
        email = invited[0].email or verified if invited else verified
        if email and people.find_by_email(connection, email):
            raise Forbidden(
                f"{email} has an account that this school account is not connected to. Sign in with your "
                "password, and connect it on your account's page."
            )
        if not invited:
            raise Forbidden(
                "This school account is not known here. Open the invitation link that you were given."
            )
        person_id = people.create_person(connection, name=identity.name or email or "Admin", email=email)
        people.attach_identity(connection, person_id, **which)
    own_email = people.get_person(connection, person_id).email
    for one in invited:
        if invitation or one.email == own_email:
            invitations.accept(connection, one, person_id)
    return sign_ins.begin(connection, person_id=person_id)


def _as_email(claim: object) -> str | None:
    try:
        return TypeAdapter[str](Email).validate_python(claim)
    except ValidationError:
        return None


@cache
def _client() -> "StarletteOAuth2App":
    from authlib.integrations.starlette_client import OAuth

    settings = Settings()
    if settings.oidc_issuer is None or settings.oidc_client_secret is None:
        raise NotFound("Signing in with a school account has not been set up here.")
    client: StarletteOAuth2App = OAuth().register(
        "school",
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret.get_secret_value(),
        server_metadata_url=f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "timeout": 10},
    )
    return client


@contextmanager
def _failures_as_problems() -> Iterator[None]:
    from authlib.common.errors import AuthlibBaseError
    from httpx2 import HTTPError

    try:
        yield
    except AuthlibBaseError as refusal:
        log.warning("school sign-in refused", extra={"fields": {"reason": str(refusal.error)[:80]}})
        raise Forbidden(
            f"The school's sign-in could not be confirmed ({refusal.error}). Try again."
        ) from None
    except (HTTPError, ValueError, RuntimeError) as failure:
        log.warning("school sign-in failed", extra={"fields": {"reason": type(failure).__name__}})
        raise ProviderFailure(
            "The school's sign-in service gave no usable answer. Try again, or ask an admin to check it."
        ) from None
