"""Who is calling, and what they may reach."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, literal, select, true

from app.access.tables import key_courses
from app.errors import Forbidden, NotFound

Role = Literal["admin", "teacher", "lms"]


class Caller(NamedTuple):
    key_id: str | None
    name: str
    role: Role


# Whoever can run a command against the database holds all of it already.
COMMAND_LINE = Caller(None, "command line", "admin")


def no_such_course(course: str) -> NotFound:
    """One answer for a course that is missing and one that is out of reach, so neither shows."""
    return NotFound(f"There is no course {course!r} that this key reaches.")


def require_role(caller: Caller, roles: Collection[Role]) -> None:
    if caller.role != "admin" and caller.role not in roles:
        allowed = " or ".join(dict.fromkeys(["admin", *roles]))
        raise Forbidden(f"This needs a key with the role {allowed}; this key's role is {caller.role}.")


def within_reach(caller: Caller, course: ColumnElement[str]) -> ColumnElement[bool]:
    """The condition that `course`, a course's id, is in the caller's list."""
    if caller.role == "admin":
        return true()
    return course.in_(select(key_courses.c.course).where(key_courses.c.key_id == caller.key_id))


def reaches(connection: Connection, caller: Caller, course: str) -> bool:
    return bool(connection.scalar(select(within_reach(caller, literal(course)))))
