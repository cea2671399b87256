"""A sign-in lets a browser act as a person, a key or a student for a while."""

from sqlalchemy import Connection, delete, insert, select

from app.access import keys, people, student_tokens
from app.access.callers import Caller
from app.access.secrets import digest, new_secret
from app.access.tables import sign_ins
from app.kit import times

# A school day, so that a classroom computer is signed out by the next morning.
LIFETIME_SECONDS = 12 * 3600


def begin(
    connection: Connection,
    *,
    key_id: str | None = None,
    person_id: str | None = None,
    launched: bool = False,
    token_id: str | None = None,
    student_pk: int | None = None,
    course: str | None = None,
) -> str:
    """Sign in a key, a person, a student token, or a student of `course`. Gives the cookie's token.

    `launched` says that an LMS vouched for the person, which never gives an admin's rights.
    """
    if key_id is not None:
        keys.lock_key(connection, key_id)
    token, now = new_secret(), times.now()
    connection.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
    who = {"key_id": key_id, "person_id": person_id, "launched": launched, "token_id": token_id}
    row = {"digest": digest(token), "student_pk": student_pk, "course": course, **who}
    connection.execute(insert(sign_ins), row | {"expires_at": now + LIFETIME_SECONDS * times.SECOND})
    return token


def end(connection: Connection, token: str) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.digest == digest(token)))


def end_all(connection: Connection, person_id: str) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.person_id == person_id))


def find_caller(connection: Connection, token_digest: str) -> Caller | None:
    lasting = (sign_ins.c.digest == token_digest) & (sign_ins.c.expires_at > times.now())
    row = connection.execute(select(sign_ins).where(lasting)).first()
    if row is None:
        return None
    if row.key_id is not None:
        return keys.as_caller(connection, row.key_id)
    if row.person_id is not None:
        caller = people.as_caller(connection, row.person_id)
        return caller._replace(role="teacher") if row.launched else caller
    if row.token_id is not None:
        return student_tokens.find_caller(connection, id=row.token_id)
    return student_tokens.as_caller(row.student_pk, row.course)
