"""Remembering that an id was erased, without keeping the id, so that no resend brings the student back."""

import hmac
import secrets
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, insert, select

from app.kit.db.database import chunks
from app.students.tables import erasures

_OF_COURSE = erasures.c.course_pk == bindparam("course")
_SALT = select(erasures.c.salt).where(_OF_COURSE).limit(1)
_KNOWN = select(erasures.c.digest).where(
    _OF_COURSE, erasures.c.digest.in_(bindparam("digests", expanding=True))
)


def remember_erasure(connection: Connection, course_pk: int, ids: Collection[str]) -> None:
    """`ids` are all of one student's."""
    salt = connection.scalar(_SALT, {"course": course_pk}) or secrets.token_hex(16)
    shared = {"course_pk": course_pk, "salt": salt, "erasure": secrets.randbits(62)}
    digests = {_digest(salt, name) for name in ids}
    connection.execute(insert(erasures), [shared | {"digest": digest} for digest in digests])


def erased_ids(connection: Connection, course_pk: int, ids: Collection[str]) -> set[str]:
    """Those of `ids` that belonged to an erased student."""
    salt = connection.scalar(_SALT, {"course": course_pk}) if ids else None
    if salt is None:
        return set()
    names = {_digest(salt, name): name for name in ids}
    return {
        names[digest]
        for some in chunks(list(names))
        for digest in connection.scalars(_KNOWN, {"course": course_pk, "digests": some})
    }


def admit(connection: Connection, course_pk: int, name: str) -> None:
    """Forget the erasure of this id and of the student's other ids. Only a teacher may ask for this."""
    if salt := connection.scalar(_SALT, {"course": course_pk}):
        own = erasures.c.course_pk == course_pk
        erasure = connection.scalar(
            select(erasures.c.erasure).where(own, erasures.c.digest == _digest(salt, name))
        )
        connection.execute(delete(erasures).where(own, erasures.c.erasure == erasure))


def _digest(salt: str, name: str) -> str:
    return hmac.digest(salt.encode(), name.encode(), "sha256").hex()
