"""The OpenID Connect login that carries a launch (1EdTech Security Framework, section 5.1).

A login stores nothing. The browser keeps a secret in a cookie, and both `state` and `nonce` derive from it,
so only that browser can finish the login.
"""

import hmac
import secrets
from typing import NamedTuple

import httpx
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, delete

from app.errors import Forbidden, Invalid
from app.kit import times
from app.kit.db.database import upsert
from app.kit.fields import Id
from app.lti import keys
from app.lti.messages import Launch
from app.lti.platforms import platforms_of
from app.lti.schemas import Platform
from app.lti.tables import used_nonces
from app.settings import Settings

LOGIN_SECONDS = 600
# How far the platform's clock may be ahead of ours, and how long after its end a token is still taken.
_AHEAD_SECONDS, _LATE_SECONDS = 60, 5
AGAIN = "Open the activity in your LMS again."


class LoginRequest(BaseModel):
    iss: Id
    login_hint: str
    client_id: str | None = None
    lti_deployment_id: str | None = None
    lti_message_hint: str | None = None


class Login(NamedTuple):
    platform_id: str
    secret: str

    @classmethod
    def from_cookie(cls, cookie: str, state: str) -> "Login":
        platform_id, _, secret = cookie.partition(".")
        login = cls(platform_id, secret)
        if not (
            platform_id.isalnum() and secret and hmac.compare_digest(login.state.encode(), state.encode())
        ):
            raise Forbidden(
                f"This launch was used already, took too long or began in another browser. {AGAIN}"
            )
        return login

    @property
    def cookie(self) -> str:
        return f"{self.platform_id}.{self.secret}"

    @property
    def state(self) -> str:
        return hmac.digest(self.cookie.encode(), b"state", "sha256").hex()

    @property
    def nonce(self) -> str:
        return hmac.digest(self.cookie.encode(), b"nonce", "sha256").hex()


def begin_login(connection: Connection, request: LoginRequest) -> tuple[Login, str]:
    """The login, and the platform's address to send the browser to."""
    found = [p for p in platforms_of(connection, request.iss) if request.client_id in (None, p.client_id)]
    if len(found) > 1:
        found = [platform for platform in found if request.lti_deployment_id in platform.deployment_ids]
        if len(found) != 1:
            raise Invalid("Several platforms have this issuer, and the LMS sent no client id to choose by.")
    if not found:
        raise Forbidden("This LMS is not registered. Ask masterymap's admin to add it on the LMS page.")
    login = Login(found[0].id, secrets.token_urlsafe(32))
    parameters = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": found[0].client_id,
        "redirect_uri": Settings().address("/lti/launch"),
        "state": login.state,
        "nonce": login.nonce,
        **request.model_dump(include={"login_hint", "lti_message_hint"}, exclude_none=True),
    }
    return login, str(httpx.URL(found[0].auth_url).copy_merge_params(parameters))


async def verify_launch(platform: Platform, login: Login, token: str) -> Launch:
    """Checks all but that the nonce is unused, which `use_nonce` does with the launch's other writes."""
    try:
        launch = Launch.model_validate_json(await keys.verified_payload(platform, token))
    except ValidationError as error:
        claim = str((error.errors()[0]["loc"] or ["body"])[0]).rpartition("/")[2]
        raise Invalid(
            f"The launch's claim {claim!r} is missing or cannot be used. masterymap opens as an activity "
            "of a course, for someone who is signed in."
        ) from None
    audience = [launch.aud] if isinstance(launch.aud, str) else launch.aud
    party = launch.azp or (audience[0] if len(audience) == 1 else None)
    if launch.iss != platform.issuer or platform.client_id not in audience or party != platform.client_id:
        raise Forbidden("The launch is from another LMS, or is meant for another tool.")
    if launch.target and not f"{launch.target}/".startswith(Settings().address("/")):
        raise Forbidden(
            f"The launch is meant for another address. The tool's is {Settings().address('/lti/launch')}."
        )
    if platform.deployment_ids and launch.deployment_id not in platform.deployment_ids:
        raise Forbidden(
            f"The deployment {launch.deployment_id!r} is not registered. An admin can add it on the LMS page."
        )
    now = times.now() / times.SECOND
    if max(launch.iat, launch.nbf) > now + _AHEAD_SECONDS:
        raise Forbidden("The launch is dated in the future. Check the clocks of this server and the LMS.")
    if now > min(launch.exp, launch.iat + LOGIN_SECONDS) + _LATE_SECONDS:
        raise Forbidden(f"The launch has expired. {AGAIN}")
    if not hmac.compare_digest(launch.nonce.encode(), login.nonce.encode()):
        raise Forbidden(f"The launch belongs to another login. {AGAIN}")
    return launch


def use_nonce(connection: Connection, launch: Launch) -> None:
    now = times.now()
    connection.execute(delete(used_nonces).where(used_nonces.c.expires_at < now))
    # Kept for longer than any token is accepted.
    row = {"nonce": launch.nonce, "expires_at": now + 2 * LOGIN_SECONDS * times.SECOND}
    statement = upsert(connection, used_nonces).values(row).on_conflict_do_nothing()
    if not connection.execute(statement.returning(used_nonces.c.nonce)).first():
        raise Forbidden(f"This launch was used already. {AGAIN}")
