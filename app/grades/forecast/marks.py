"""A course's final marks, as they are stored."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, Select, delete, func, insert, select

from app.access import audit
from app.access.callers import Caller
from app.courses.versions import lock_course
from app.errors import Conflict
from app.grades.forecast.schemas import FinalMark, FinalMarkPage
from app.grades.scheme import Scheme
from app.grades.tables import final_mark_schemes, final_marks
from app.kit import times
from app.kit.db.database import chunks
from app.kit.paging import Page
from app.students.directory import OWNER, find_students, list_students, student_rows
from app.students.limits import visible
from app.students.tables import students


class Mark(NamedTuple):
    mark: float  # For a label, its rank.
    written: str


def rows_of(course_pk: int) -> Select[int]:
    """The primary key of every id in the course, aliases included."""
    return select(students.c.id).where(students.c.course_pk == course_pk)


def read_scheme(connection: Connection, course_pk: int) -> Scheme | None:
    query = select(final_mark_schemes.c.scheme).where(final_mark_schemes.c.course_pk == course_pk)
    return Scheme(**stored) if (stored := connection.scalar(query)) else None


def read_marks(connection: Connection, course_pk: int) -> dict[int, float]:
    """By student. Where merged ids each have a mark, the one uploaded last counts."""
    query = (
        select(OWNER, final_marks.c.mark)
        .join_from(final_marks, students)
        .where(students.c.course_pk == course_pk, visible(connection))
        .order_by(final_marks.c.uploaded_at, students.c.primary_id.is_(None), students.c.id)
    )
    return dict(connection.execute(query).all())


def count_marks(connection: Connection, course_pk: int) -> int:
    query = select(func.count(OWNER.distinct())).join_from(final_marks, students)
    return connection.execute(query.where(students.c.course_pk == course_pk)).scalar_one()


def count_by_band(scheme: Scheme, marks: list[float]) -> dict[str, int]:
    counts = Counter(scheme.bands_of(np.array(marks)).tolist())
    return {band: counts[place] for place, band in enumerate(scheme.bands)}


def list_marks(connection: Connection, course_pk: int, *, page: Page) -> FinalMarkPage:
    if (scheme := read_scheme(connection, course_pk)) is None:
        return FinalMarkPage(final_marks=[], next=None)
    marks = read_marks(connection, course_pk)
    listed, cursor = list_students(connection, course_pk, leavers=True, page=page)
    marked = {student.id: marks[student.pk] for student in listed if student.pk in marks}
    bands = scheme.bands_of(np.array(list(marked.values())))
    return FinalMarkPage(
        final_marks=[
            FinalMark(student=student, mark=mark if scheme.scale else None, band=scheme.bands[band])
            for (student, mark), band in zip(marked.items(), bands, strict=True)
        ],
        next=cursor,
    )


def fitted_to_stored(connection: Connection, course_pk: int, scheme: Scheme) -> Scheme:
    """With the same bands it is the same exam, although one section's marks may suggest a shorter scale."""
    stored = read_scheme(connection, course_pk)
    if stored and stored.scale and scheme.scale and stored.agrees_with(scheme):
        ends = [*stored.scale, *scheme.scale]
        return replace(scheme, scale=[min(ends), max(ends)])
    return scheme


def outdated_by(connection: Connection, course_pk: int, scheme: Scheme) -> int:
    """How many stored marks would lose their meaning under `scheme`: all of them, or none."""
    stored, marks = read_scheme(connection, course_pk), read_marks(connection, course_pk).values()
    if (
        stored is None
        or stored.ranks != scheme.ranks
        or (stored.scale != scheme.scale and not stored.agrees_with(scheme))
    ):
        return len(marks)
    return len(marks) if min(marks, default=np.inf) < min(scheme.lowest_marks) else 0


def store_marks(
    connection: Connection, caller: Caller, course_pk: int, scheme: Scheme, marks: Mapping[str, Mark]
) -> None:
    """Sets the marks of these students, by id. Other students keep theirs, unless the scale has changed."""
    course = lock_course(connection, course_pk)
    if outdated_by(connection, course_pk, scheme):
        _forget_marks(connection, course_pk)
    scheme = fitted_to_stored(connection, course_pk, scheme)
    connection.execute(delete(final_mark_schemes).where(final_mark_schemes.c.course_pk == course_pk))
    connection.execute(insert(final_mark_schemes), {"course_pk": course_pk, "scheme": asdict(scheme)})
    if len(find_students(connection, course_pk, marks)) < len(marks):
        raise Conflict("A student was removed from the course while the file was read. Send it again.")
    rows, now = student_rows(connection, course_pk, marks), times.now()
    for some in chunks(list(rows.values())):
        connection.execute(delete(final_marks).where(final_marks.c.student_pk.in_(some)))
    connection.execute(
        insert(final_marks),
        [{"student_pk": rows[key], "uploaded_at": now, **mark._asdict()} for key, mark in marks.items()],
    )
    audit.record(connection, caller, "final_marks.upload", course=course.id, detail=f"{len(marks)} marks")


def delete_marks(connection: Connection, caller: Caller, course_pk: int) -> None:
    course = lock_course(connection, course_pk)
    _forget_marks(connection, course_pk)
    connection.execute(delete(final_mark_schemes).where(final_mark_schemes.c.course_pk == course_pk))
    audit.record(connection, caller, "final_marks.delete", course=course.id)


def _forget_marks(connection: Connection, course_pk: int) -> None:
    connection.execute(delete(final_marks).where(final_marks.c.student_pk.in_(rows_of(course_pk))))
