"""Whether a student's evidence has changed, found without reading it."""

from collections import defaultdict

from sqlalchemy import Connection, bindparam, func, select

from app.evidence.claims import SOURCES
from app.evidence.tables import evidence
from app.students.directory import OWNER
from app.students.tables import students

# One for each source, since the index of a student's rows finds each of those in a single step.
_LAST_ROWS = [
    select(func.max(evidence.c.id))
    .where(evidence.c.student_pk == students.c.id, evidence.c.source == source)
    .scalar_subquery()
    for source in SOURCES
]
_STAMPS = (
    select(OWNER, students.c.revision, *_LAST_ROWS)
    .where(students.c.course_pk == bindparam("course"))
    .order_by(students.c.id)
)


def read_stamps(connection: Connection, course_pk: int) -> dict[int, tuple[int | None, ...]]:
    """By student pk. While a stamp and the course's version stay the same, so does the student's trail."""
    stamps: dict[int, tuple[int | None, ...]] = defaultdict(tuple)
    for student_pk, *state in connection.execute(_STAMPS, {"course": course_pk}):
        stamps[student_pk] += tuple(state)
    return stamps
