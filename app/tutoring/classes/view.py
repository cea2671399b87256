"""A class's figures, read from one snapshot. Only cells with records are held in full."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse, load_compiled
from app.errors import Invalid, NotFound
from app.kit import times
from app.kit.db.database import chunks
from app.learner.advice.classes import CELL, Cells, assessed_cells
from app.learner.advice.standing import Figures, Flags, Indices, Standing, judge
from app.learner.records import Records
from app.mastery.dates import reading_time
from app.mastery.histories import read_sections
from app.students.directory import Student, find_student, list_sections, list_students
from app.tutoring.classes.cache import StudentKey, read_windows, remembered, student_keys
from app.tutoring.classes.names import name_students
from app.tutoring.classes.schemas import NamedStudent
from app.tutoring.words import natural_order

# Students times items in one batch of propagations, to bound memory.
_BATCH_CELLS = 100_000


class Selection(NamedTuple):
    """Which students, items and results a question is about."""

    section: str | None = None
    chapter: str | None = None
    since: int | None = None
    at: int | None = None

    def heading(self, *, class_size: int, summary: str) -> dict[str, Any]:
        """The fields of a ClassReply."""
        since, at = (None if time is None else times.to_datetime(time) for time in (self.since, self.at))
        return {
            "section": self.section,
            "since": since,
            "at": at,
            "class_size": class_size,
            "summary": summary,
        }


@dataclass(frozen=True)
class ClassView:
    compiled: CompiledCourse
    selection: Selection
    students: Sequence[Student]
    keys: Sequence[StudentKey]  # Each student's key in the cache.
    aged_to: int
    cells: Cells  # Student by student.
    rows: Indices  # Each cell's place in `students`.
    inferred: Sequence[NDArray[np.uint8]]  # For each student and item: an inferred figure in per cent, or 0.
    scope: Flags  # The items that advice is about. A cause may still be found among the others.

    @cached_property
    def names(self) -> list[NamedStudent]:
        return name_students(self.students)

    @cached_property
    def standing(self) -> NDArray[np.int8]:
        """(students, items)"""
        standing = np.zeros((len(self.students), len(self.scope)), np.int8)
        standing[self.rows, self.cells["item"]] = self.cells["standing"]
        return standing

    @cached_property
    def item_counts(self) -> Indices:
        """(items, Standing)"""
        return _count(self.cells["item"], self.cells["standing"], size=len(self.scope), of=len(self.students))

    @cached_property
    def student_counts(self) -> Indices:
        """(students, Standing), over the items in scope."""
        chosen, size = self.scope[self.cells["item"]], len(self.students)
        return _count(self.rows[chosen], self.cells["standing"][chosen], size=size, of=int(self.scope.sum()))

    @cached_property
    def register(self) -> list[int]:
        """The rows in the order of sections, and then of names."""
        keys = [
            (student.section or "", named.name)
            for student, named in zip(self.students, self.names, strict=True)
        ]
        return sorted(range(len(keys)), key=lambda row: [*map(natural_order, keys[row])])

    def cells_of(self, row: int) -> Cells:
        start, stop = self.rows.searchsorted([row, row + 1])
        return self.cells[start:stop]

    def named(self, rows: Iterable[int]) -> list[NamedStudent]:
        return [self.names[row] for row in rows]

    def heading(self, summary: str) -> dict[str, Any]:
        return self.selection.heading(class_size=len(self.students), summary=summary)

    def records(self, connection: Connection, rows: Sequence[int]) -> list[Records]:
        keys = [self.keys[row] for row in rows]
        _, _, since, at = self.selection
        return list(read_windows(connection, self.compiled, keys, since=since, until=at))

    def figures(self, connection: Connection, row: int, records: Records) -> Figures:
        """One student's figures on every item."""
        model, student_pk = self.compiled.model, self.students[row].pk
        overlay = model.overlay(records, *read_sections(connection, [student_pk])[student_pk])
        return judge(model.mastery([overlay], at=self.aged_to)).of(0)


def read_class(
    connection: Connection,
    course_pk: int,
    selection: Selection,
    *,
    only: str | None = None,
    aged_to: int | None = None,
) -> ClassView:
    """`only` names a single student. `aged_to` overrides the time to which figures are aged."""
    compiled = load_compiled(connection, course_pk)
    scope, students = items_in(compiled, selection), members(connection, compiled, selection)
    if only is not None:
        student = find_student(connection, course_pk, only)
        students = [member for member in students if member.pk == student.pk] or [student]
    model, keys = compiled.model, student_keys(connection, compiled, students)
    aged_to, dates = (
        reading_time(connection, compiled, aged_to or selection.at),
        (selection.since, selection.at),
    )
    sections = read_sections(connection, [student.pk for student in students])

    def work_out(places: Sequence[int]) -> Iterator[tuple[Cells, NDArray[np.uint8]]]:
        some, their_keys = [students[place] for place in places], [keys[place] for place in places]
        windows = read_windows(connection, compiled, their_keys, since=selection.since, until=selection.at)
        overlays = [
            model.overlay(records, *sections[student.pk])
            for student, records in zip(some, windows, strict=True)
        ]
        for batch in chunks(overlays, max(1, _BATCH_CELLS // len(scope))):
            yield from assessed_cells(model.mastery(batch, at=aged_to))

    # The model ages by whole days, and uses the sections in which the records were made.
    found = remembered(
        [
            (key, compiled.course.version, repr(sections[student.pk]), dates, aged_to // times.DAY)
            for key, student in zip(keys, students, strict=True)
        ],
        work_out,
    )
    cells = np.frombuffer(b"".join(own.tobytes() for own, _ in found), CELL)
    rows = np.arange(len(found)).repeat([len(own) for own, _ in found])
    return ClassView(
        compiled, selection, students, keys, aged_to, cells, rows, [row for _, row in found], scope
    )


def read_class_today(
    connection: Connection, course_pk: int, selection: Selection, *, only: str | None = None
) -> ClassView:
    """Without `at`, figures are aged to the end of today, and not to the course's latest evidence."""
    today = times.now() // times.DAY * times.DAY + times.DAY - 1
    return read_class(
        connection, course_pk, selection, only=only, aged_to=today if selection.at is None else None
    )


def members(connection: Connection, compiled: CompiledCourse, selection: Selection) -> list[Student]:
    """Those who were in the class at the selection's time."""
    section, _, since, at = selection
    if since is not None and at is not None and since > at:
        raise Invalid("The first date is later than the last.")
    students, _ = list_students(connection, compiled.course.pk, section=section, at=at)
    if (
        section is not None
        and not students
        and section not in list_sections(connection, compiled.course.pk, leavers=True)
    ):
        raise NotFound(f"This course has no section {section!r}.")
    return students


def items_in(compiled: CompiledCourse, selection: Selection) -> Flags:
    scope = np.array(
        [selection.chapter in (None, compiled.items[item].chapter) for item in compiled.model.items]
    )
    if not scope.any():
        raise NotFound(f"This course has no chapter {selection.chapter!r}.")
    return scope


def _count(groups: NDArray[Any], standing: NDArray[np.int8], *, size: int, of: int) -> Indices:
    kinds = len(Standing)
    counts = np.bincount(groups * kinds + standing, minlength=size * kinds).reshape(size, kinds)
    counts[:, Standing.NOT_ASSESSED] = of - counts.sum(axis=1)
    return counts
