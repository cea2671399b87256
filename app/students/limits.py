"""The one rule for which students a caller sees. Every query for students passes through it."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, func, select, true

from app.access.limits import limit_of
from app.errors import Forbidden
from app.students.tables import students

_named, _primary, _own = (students.alias(f"limit_{name}") for name in ("named", "primary", "own"))


def of_visible(connection: Connection, student_pk: ColumnElement[Any]) -> ColumnElement[bool]:
    """The condition that a row of `students`, alias or not, is one of a student whom the caller sees.

    A limit to sections goes by where the student is now. It hides a student with no section.
    """
    limit = limit_of(connection)
    if limit is None:
        return true()
    rule = [_named.c.id == student_pk, _primary.c.id == func.coalesce(_named.c.primary_id, _named.c.id)]
    if limit.sections is not None:
        rule.append(_primary.c.section.in_(limit.sections))
    if limit.student_pk is not None:
        own = select(func.coalesce(_own.c.primary_id, _own.c.id)).where(_own.c.id == limit.student_pk)
        rule.append(_primary.c.id == own.scalar_subquery())
    return exists().where(*rule).correlate_except(_named, _primary)


def visible(connection: Connection) -> ColumnElement[bool]:
    """`of_visible`, for a query that has the table `students` in it."""
    return of_visible(connection, students.c.id)


def may_fill(connection: Connection, section: str | None) -> bool:
    """Whether the caller may put a student in this section, or with None in no section."""
    limit = limit_of(connection)
    return limit is None or (limit.student_pk is None and section in (limit.sections or ()))


def require_section(connection: Connection, section: str | None) -> None:
    if not may_fill(connection, section):
        raise Forbidden("You can put a student only in a section of your own.")
