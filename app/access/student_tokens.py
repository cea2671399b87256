"""Tokens that read one student's own figures, as a key in a program or as a link to their page."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, insert, select

from app.access import audit, keys, people
from app.access.callers import Caller, find_in_course
from app.access.schemas import NewToken
from app.access.secrets import digest, new_id, new_secret
from app.access.tables import student_tokens
from app.kit import times


def as_caller(student_pk: int, course: str) -> Caller:
    return Caller(None, "Student", "student", student_pk=student_pk, course=course)


def create_token(
    connection: Connection, caller: Caller, *, course: str, student_pk: int, lifetime: int
) -> NewToken:
    secret, now = new_secret(), times.now()
    connection.execute(delete(student_tokens).where(student_tokens.c.expires_at <= now))
    row = {"id": new_id(), "digest": digest(secret), "course": course, "student_pk": student_pk}
    maker = {"key_id": caller.key_id, "person_id": caller.person_id}
    connection.execute(insert(student_tokens), row | maker | {"expires_at": now + lifetime})
    audit.record(connection, caller, "student.token", course=course)
    return NewToken(key=secret, expires=times.to_datetime(now + lifetime))


def withdraw_tokens(connection: Connection, caller: Caller, *, course: str, rows: Collection[int]) -> None:
    """End the tokens of these rows of `students`, and the sign-ins made with them."""
    connection.execute(delete(student_tokens).where(student_tokens.c.student_pk.in_(rows)))
    audit.record(connection, caller, "student.withdraw_tokens", course=course)


def last_expiry(connection: Connection, rows: Collection[int]) -> int | None:
    """When the last of these rows' tokens ends, if any is in force."""
    ends = select(student_tokens.c.expires_at).where(student_tokens.c.student_pk.in_(rows))
    return max((end for end in connection.scalars(ends) if end > times.now()), default=None)


def find_id(connection: Connection, secret: str) -> str | None:
    """The id of the token with this secret, while it works."""
    token_id = connection.scalar(select(student_tokens.c.id).filter_by(digest=digest(secret)))
    return token_id if token_id and find_caller(connection, id=token_id) else None


def find_caller(connection: Connection, **match: str) -> Caller | None:
    """The student of the token with this `id` or `digest`.

    Its maker has seen the secret, so a token reaches the student only while its maker does.
    """
    query = select(student_tokens).filter_by(**match).where(student_tokens.c.expires_at > times.now())
    token = connection.execute(query).first()
    if token is None:
        return None
    maker = (
        keys.as_caller(connection, token.key_id)
        if token.key_id
        else people.as_caller(connection, token.person_id)
    )
    there = find_in_course(connection, maker, token.course)
    if there is None:
        return None
    return as_caller(token.student_pk, token.course)._replace(sections=there.sections)
