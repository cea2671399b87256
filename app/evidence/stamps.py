"""Whether a student's evidence has changed, found without reading it."""

from collections import defaultdict
from typing import NamedTuple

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
    select(OWNER, students.c.id, students.c.revision, *_LAST_ROWS)
    .where(students.c.course_pk == bindparam("course"))
    .order_by(students.c.id)
)


class Stamp(NamedTuple):
    """While this and the course's content stay the same, so does a student's trail.

    If only `last_row` has moved on, the trail has only gained the rows since.
    """

    revisions: tuple[tuple[int, int], ...] = ()  # The pk and the revision of each of their ids.
    last_row: int = 0


def read_stamps(connection: Connection, course_pk: int) -> dict[int, Stamp]:
    """By student pk."""
    stamps: dict[int, Stamp] = defaultdict(Stamp)
    for student_pk, id_pk, revision, *last_rows in connection.execute(_STAMPS, {"course": course_pk}):
        revisions, last_row = stamps[student_pk]
        stamps[student_pk] = Stamp(
            (*revisions, (id_pk, revision)), max(last_row, *(row or 0 for row in last_rows))
        )
    return stamps
