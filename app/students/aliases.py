"""Declaring several ids to be one student, and taking that back. Evidence keeps the id it came with."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.versions import lock_course
from app.errors import NotFound
from app.students.directory import Student, find_student, revise, student_rows
from app.students.tables import students


def merge(
    connection: Connection, caller: Caller, course_pk: int, name: str, aliases: Collection[str]
) -> Student:
    """Join each alias, with the ids already joined to it, to the student `name`. New ids are made."""
    course = lock_course(connection, course_pk)
    rows = student_rows(connection, course_pk, dict.fromkeys([name, *aliases]))
    student = find_student(connection, course_pk, name)
    for alias in aliases:
        other = find_student(connection, course_pk, alias)
        if other.pk == student.pk:
            continue
        family = (students.c.id == other.pk) | (students.c.primary_id == other.pk)
        connection.execute(update(students).where(family).values(primary_id=student.pk))
        _turn_links_toward(connection, rows[alias], new_link=rows[name])
        profile = {
            "display_name": func.coalesce(students.c.display_name, other.display_name),
            "section": func.coalesce(students.c.section, other.section),
        }
        connection.execute(update(students).where(students.c.id == student.pk).values(profile))
    revise(connection, [student.pk])
    audit.record(connection, caller, "student.merge", course=course.id, detail=f"{len(aliases)} ids")
    return find_student(connection, course_pk, name)


def split(connection: Connection, caller: Caller, course_pk: int, name: str, alias: str) -> None:
    """Make an alias a student again, with the ids that came with it."""
    course = lock_course(connection, course_pk)
    student = find_student(connection, course_pk, name)
    query = select(students.c.id, students.c.name, students.c.joined_to).where(
        students.c.primary_id == student.pk
    )
    family = connection.execute(query).all()
    leaving = [row.id for row in family if row.name == alias]
    if not leaving:
        raise NotFound(f"{alias!r} is not an alias of {student.id!r}.")
    for parent in leaving:  # The list grows as it is walked.
        leaving.extend(row.id for row in family if row.joined_to == parent)
    connection.execute(update(students).where(students.c.id.in_(leaving[1:])).values(primary_id=leaving[0]))
    connection.execute(
        update(students).where(students.c.id == leaving[0]).values(primary_id=None, joined_to=None)
    )
    revise(connection, [student.pk, leaving[0]])
    audit.record(connection, caller, "student.split", course=course.id)


def _turn_links_toward(connection: Connection, row: int | None, *, new_link: int) -> None:
    """Hang a family by the very id that was named, so that splitting that id undoes this merge."""
    while row is not None:
        above = connection.scalar(select(students.c.joined_to).where(students.c.id == row))
        connection.execute(update(students).where(students.c.id == row).values(joined_to=new_link))
        row, new_link = above, row
