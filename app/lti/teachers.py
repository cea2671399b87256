"""The roles that launches give to an LMS course's teachers, which end when the LMS no longer vouches."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, delete, select, update

from app.access import members
from app.access.schemas import Membership
from app.courses.versions import lock_course
from app.intake.lms.links import SCHEDULE
from app.lti.tables import contexts, teachers


def membership(connection: Connection, person_id: str, course_id: str) -> Membership | None:
    held = members.memberships_of(connection, person_id)
    return next((one for one in held if one.course == course_id), None)


def update_teachers(connection: Connection, course_pk: int, teaches: Mapping[str, bool]) -> set[str]:
    """Apply a class list, which says of each subject whether they teach. Gives those who remain teachers."""
    course, staff = lock_course(connection, course_pk), set()
    for teacher in connection.execute(select(teachers).where(_of_course(course_pk))).all():
        own_row = _of_course(course_pk) & (teachers.c.subject == teacher.subject)
        if teacher.subject in teaches and (teaches[teacher.subject] or not teacher.listed):
            staff.add(teacher.subject)
            connection.execute(update(teachers).where(own_row).values(listed=teaches[teacher.subject]))
            continue
        connection.execute(delete(teachers).where(own_row))
        held = membership(connection, teacher.person_id, course.id)
        if teacher.granted and held and held.role != "owner":
            members.remove_member(connection, SCHEDULE, course.id, teacher.person_id)
    return staff


def release_course(connection: Connection, course_pk: int) -> None:
    """Part a course from its context. The context's teachers must not go on to see another class in it."""
    update_teachers(connection, course_pk, {})
    connection.execute(update(contexts).where(contexts.c.course_pk == course_pk).values(course_pk=None))


def _of_course(course_pk: int) -> ColumnElement[bool]:
    return teachers.c.context_id.in_(select(contexts.c.id).where(contexts.c.course_pk == course_pk))
