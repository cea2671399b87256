"""Whether a student's evidence has changed, found without reading it."""

from collections import defaultdict

from sqlalchemy import Connection, bindparam, func, select

from app.evidence.tables import evidence
from app.students.directory import OWNER
from app.students.tables import students

_LAST_ROW = select(func.max(evidence.c.id)).where(evidence.c.student_pk == students.c.id).scalar_subquery()
_STAMPS = (
    select(OWNER, students.c.revision, _LAST_ROW)
    .where(students.c.course_pk == bindparam("course"))
    .order_by(students.c.id)
)


def read_stamps(connection: Connection, course_pk: int) -> dict[int, tuple[int | None, ...]]:
    """By student pk. While a stamp and the course's version stay the same, so does the student's trail."""
    stamps: dict[int, tuple[int | None, ...]] = defaultdict(tuple)
    for student_pk, revision, last_row in connection.execute(_STAMPS, {"course": course_pk}):
        stamps[student_pk] += (revision, last_row)
    return stamps
