"""The versions of a course's fitted parameters."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from app.access import audit
from app.access.callers import Caller
from app.access.limits import limit_of
from app.courses.schemas import Calibration
from app.courses.tables import courses, parameter_versions
from app.courses.versions import Course, lock_course, renew_model, renew_version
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


def use_parameters(connection: Connection, course_pk: int, *, number: int) -> Course:
    """Put a stored version to use. Number 0 stands for the defaults."""
    course = lock_course(connection, course_pk)
    own = parameter_versions.c.course_pk == course_pk
    changing = parameter_versions.c.active | (parameter_versions.c.number == number)
    connection.execute(
        update(parameter_versions).where(own, changing).values(active=parameter_versions.c.number == number)
    )
    return renew_model(connection, course)


def activate_parameters(connection: Connection, caller: Caller, course_pk: int, *, number: int) -> None:
    """`use_parameters`, at somebody's request."""
    course = use_parameters(connection, course_pk, number=number)
    audit.record(connection, caller, "calibration.activate", course=course.id, detail=f"version {number}")


def set_calibration(connection: Connection, caller: Caller, course_pk: int, mode: Calibration) -> None:
    course = renew_version(connection, lock_course(connection, course_pk))
    connection.execute(update(courses).where(courses.c.id == course_pk).values(calibration=mode))
    audit.record(connection, caller, "calibration.mode", course=course.id, detail=mode)


def visible_report(connection: Connection, report: Mapping[str, Any]) -> dict[str, Any]:
    """A fit's totals are of the whole course, and would tell a limited caller of the other sections."""
    return {**report, **dict.fromkeys(("students", "answers", "effect") if limit_of(connection) else ())}
