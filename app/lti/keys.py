"""Our signing key, and the platforms' keys that verify their launches."""

from typing import Any

import orjson
from cachetools import TTLCache
from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey
from pydantic import BaseModel
from sqlalchemy import insert, select

from app.errors import Forbidden
from app.formats.limits import MEGABYTE
from app.kit.db.database import Database
from app.kit.outbound import Outbound, read_reply
from app.kit.sealing import seal, unseal
from app.lti.schemas import Platform
from app.lti.tables import signing_keys

# Anyone can send a token that no known key verifies, and must not thereby make us flood the platform.
_FETCHES_A_MINUTE = 20
_key_sets: TTLCache[tuple[str, str], list[dict[str, Any]]] = TTLCache(maxsize=1000, ttl=60)
_fetches: TTLCache[str, list[None]] = TTLCache(maxsize=1000, ttl=60)
# Platforms add headers of their own, which the standard lets a reader ignore.
_RS256 = jws.JWSRegistry(algorithms=["RS256"], strict_check_header=False)


class _KeySet(BaseModel):
    keys: list[dict[str, Any]]


def signing_key(database: Database) -> RSAKey:
    """A key that this server's secret opens. Without one it makes another, which platforms then fetch."""
    with database.read() as connection:
        stored = connection.scalars(select(signing_keys.c.sealed_private).order_by(signing_keys.c.kid)).all()
    for sealed in stored:
        if private := unseal(database, sealed):
            return RSAKey.import_key(orjson.loads(private))
    key = RSAKey.generate_key(2048, {"alg": "RS256", "use": "sig"}, auto_kid=True)
    sealed = seal(database, orjson.dumps(key.as_dict(private=True)).decode())
    row = {"kid": key.kid, "public": key.as_dict(private=False), "sealed_private": sealed}
    database.write(lambda connection: connection.execute(insert(signing_keys), row))
    return key


def public_keys(database: Database) -> dict[str, list[dict[str, Any]]]:
    with database.read() as connection:
        found = list(connection.scalars(select(signing_keys.c.public).order_by(signing_keys.c.kid)))
    return {"keys": found or [dict(signing_key(database).as_dict(private=False))]}


async def verified_payload(platform: Platform, token: str) -> bytes:
    """A token that the cached keys do not verify causes a fresh fetch, so the platform's keys may rotate."""
    cached = (platform.id, platform.jwks_url)
    if payload := _verify(token, _key_sets.get(cached, [])):
        return payload
    fetches = _fetches.setdefault(platform.id, [])
    if cached not in _key_sets or len(fetches) < _FETCHES_A_MINUTE:
        fetches.append(None)
        async with Outbound(platform.origins) as outbound:
            reply = await outbound.request("GET", platform.jwks_url, limit=MEGABYTE, retry=False)
        keys = _key_sets[cached] = read_reply(reply, _KeySet, "its keys").keys
        if payload := _verify(token, keys):
            return payload
    raise Forbidden("The launch is not signed with one of the LMS's keys.")


def _verify(token: str, keys: list[dict[str, Any]]) -> bytes | None:
    for key in keys:
        try:
            signed = jws.extract_compact(token.encode(), registry=_RS256)
            named = signed.headers().get("kid") in (None, key.get("kid"))
            if (
                named
                and key.get("kty") == "RSA"
                and jws.validate_compact(signed, RSAKey.import_key(key), registry=_RS256)
            ):
                return signed.payload
        except (JoseError, ValueError, TypeError):
            continue
    return None
