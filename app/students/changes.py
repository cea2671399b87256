"""Adding a student, and changing many at once."""

from sqlalchemy import Connection

from app.access import audit
from app.access.callers import Caller
from app.access.limits import lifted
from app.courses.versions import lock_course
from app.errors import Conflict
from app.kit import times
from app.students import moves
from app.students.directory import find_students, no_such_student, save_profile
from app.students.limits import require_section
from app.students.schemas import GroupChange, NewStudent, Profile


def change_students(connection: Connection, caller: Caller, course_pk: int, change: GroupChange) -> None:
    """Move students to a section, or let them leave or come back, all or none."""
    course = lock_course(connection, course_pk)
    found = find_students(connection, course_pk, change.students)
    if unknown := [name for name in change.students if name not in found]:
        raise no_such_student(unknown[0])
    pks = {student.pk for student in found.values()}
    since = None if change.since is None else times.to_microseconds(change.since)
    if "section" in change.model_fields_set:
        moves.move_students(connection, dict.fromkeys(pks, change.section), since=since)
    if change.active is not None:
        moves.set_active(connection, pks, change.active, since=since)
    audit.record(connection, caller, "student.move", course=course.id, detail=f"{len(pks)} students")


def add_student(connection: Connection, caller: Caller, course_pk: int, new: NewStudent) -> None:
    """Unlike `save_profile`, it never changes a student who is there already."""
    lock_course(connection, course_pk)
    require_section(connection, new.section)
    with lifted(connection):
        if find_students(connection, course_pk, [new.id]):
            raise Conflict(f"The id {new.id!r} is taken in this course.")
    save_profile(
        connection, caller, course_pk, new.id, Profile(display_name=new.display_name, section=new.section)
    )
