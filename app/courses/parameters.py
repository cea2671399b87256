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
    connection: Connection, course_id: int, *, parameters: Mapping[str, Any], report: Mapping[str, Any]
) -> int:
    """Store a version without putting it to use, and give its number. Numbers start at 1."""
    lock_course(connection, course_id)
    last = select(func.max(parameter_versions.c.number)).where(parameter_versions.c.course_id == course_id)
    number: int = (connection.scalar(last) or 0) + 1
    row = {"course_id": course_id, "number": number, "active": False, "created_at": times.now()}
    connection.execute(insert(parameter_versions), row | {"parameters": parameters, "report": report})
    return number


def activate_parameters(connection: Connection, caller: Caller, course_id: int, *, number: int) -> None:
    """Put a version to use. Number 0 stands for the defaults."""
    course = lock_course(connection, course_id)
    own = parameter_versions.c.course_id == course_id
    if number != 0 and number not in connection.scalars(select(parameter_versions.c.number).where(own)).all():
        raise NotFound(f"Course {course.name!r} has no calibration {number}.")
    connection.execute(
        update(parameter_versions).where(own).values(active=parameter_versions.c.number == number)
    )
    renew_version(connection, course)
    audit.record(connection, caller, "calibration.activate", course=course.name, detail=f"version {number}")
