"""Students' records with the sections in which they were made, which is what the model takes."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, select

from app.courses.compiled import CompiledCourse
from app.evidence.reading import read_trails
from app.kit.db.database import chunks
from app.learner.model import History, Moves
from app.students.moves import periods
from app.students.tables import students


def read_histories(
    connection: Connection,
    compiled: CompiledCourse,
    student_pks: Sequence[int],
    *,
    since: int | None = None,
    until: int | None = None,
) -> Iterator[History]:
    """Each student's records from `since` up to and including `until`."""
    for some in chunks(student_pks, 200):
        sections = read_sections(connection, some)
        for student_pk, trail in zip(some, read_trails(connection, compiled, some), strict=True):
            moments = trail.records["at"]
            start = 0 if since is None else moments.searchsorted(since)
            stop = len(moments) if until is None else moments.searchsorted(until, side="right")
            yield History(trail.records[start:stop], *sections[student_pk])


def read_sections(connection: Connection, student_pks: Sequence[int]) -> dict[int, tuple[str | None, Moves]]:
    """Each student's section now, and their earlier ones."""
    moves = periods(connection, student_pks)
    query = select(students.c.id, students.c.section).where(students.c.id.in_(student_pks))
    return {
        student_pk: (section, moves.get(student_pk, ())) for student_pk, section in connection.execute(query)
    }
