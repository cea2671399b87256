"""The versions of a course's fitted parameters."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.tables import parameter_versions
from app.courses.versions import lock_course, renew_version
from app.errors import NotFound
from app.kit import times


def add_parameters(
    connection: Connection, course_pk: int, *, parameters: Mapping[str, Any], report: Mapping[str, Any]
) -> int:
    """Store a version without putting it to use, and give its number. Numbers start at 1."""
    lock_course(connection, course_pk)
    last = select(func.max(parameter_versions.c.number)).where(parameter_versions.c.course_pk == course_pk)
    number: int = (connection.scalar(last) or 0) + 1
    row = {"course_pk": course_pk, "number": number, "active": False, "created_at": times.now()}
    connection.execute(insert(parameter_versions), row | {"parameters": parameters, "report": report})
    return number


def activate_parameters(connection: Connection, caller: Caller, course_pk: int, *, number: int) -> None:
    """Put a version to use. Number 0 stands for the defaults."""
    course = lock_course(connection, course_pk)
    own = parameter_versions.c.course_pk == course_pk
    if number != 0 and number not in connection.scalars(select(parameter_versions.c.number).where(own)).all():
        raise NotFound(f"Course {course.id!r} has no calibration {number}.")
    connection.execute(
        update(parameter_versions).where(own).values(active=parameter_versions.c.number == number)
    )
    renew_version(connection, course)
    audit.record(connection, caller, "calibration.activate", course=course.id, detail=f"version {number}")
