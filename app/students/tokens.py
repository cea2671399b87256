"""Giving and withdrawing a student's own way in."""

from sqlalchemy import Connection

from app.access import student_tokens
from app.access.callers import Caller
from app.access.schemas import NewToken
from app.courses.versions import lock_course
from app.kit import times
from app.students.directory import family_rows, find_student, require_within_reach, student_rows


def give_token(
    connection: Connection, caller: Caller, course_pk: int, name: str, *, hours: float
) -> NewToken:
    """It belongs to the id itself, and so follows that id out of a mistaken merge."""
    course = lock_course(connection, course_pk)
    require_within_reach(connection, course_pk, [name])
    row, lifetime = student_rows(connection, course_pk, [name])[name], round(hours * 3600 * times.SECOND)
    return student_tokens.create_token(
        connection, caller, course=course.id, student_pk=row, lifetime=lifetime
    )


def withdraw_tokens(connection: Connection, caller: Caller, course_pk: int, name: str) -> None:
    course = lock_course(connection, course_pk)
    rows = family_rows(connection, find_student(connection, course_pk, name))
    student_tokens.withdraw_tokens(connection, caller, course=course.id, rows=rows)
