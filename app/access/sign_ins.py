"""A sign-in lets a browser act as a key, for a while, without holding that key."""

import secrets

from sqlalchemy import Connection, delete, insert, select

from app.access.keys import digest, lock_key
from app.access.tables import keys, sign_ins
from app.errors import Unauthenticated
from app.kit import times
from app.kit.db.database import Database

# A school day, so that a classroom computer is signed out by the next morning.
LIFETIME_SECONDS = 12 * 3600


def begin(connection: Connection, key_id: str | None) -> str:
    """Gives the token for the cookie. Only its digest is stored."""
    lock_key(connection, key_id)
    token, now = secrets.token_urlsafe(32), times.now()
    connection.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
    row = {"digest": digest(token), "key_id": key_id, "expires_at": now + LIFETIME_SECONDS * times.SECOND}
    connection.execute(insert(sign_ins), row)
    return token


def end(connection: Connection, token: str) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.digest == digest(token)))


def key_digest(database: Database, token: str) -> str:
    """The digest of the key that a token stands for, while the sign-in lasts."""
    lasting = (sign_ins.c.digest == digest(token)) & (sign_ins.c.expires_at > times.now())
    with database.read() as connection:
        if found := connection.scalar(select(keys.c.digest).join(sign_ins).where(lasting)):
            return str(found)
    raise Unauthenticated("You are signed out. Sign in again, then repeat this step.")
