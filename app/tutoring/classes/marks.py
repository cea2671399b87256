"""A course's raw marks, each with the section that its student was in at the time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse
from app.learner.advice.marks import Marks, collect_marks
from app.learner.advice.standing import Flags, Indices
from app.students.directory import Student, list_students
from app.students.moves import periods
from app.tutoring.classes.cache import read_windows, student_keys
from app.tutoring.classes.view import Selection, items_in


class CourseMarks(NamedTuple):
    students: Sequence[Student]  # Leavers included.
    sections: list[str | None]
    marks: Marks
    section: Indices  # Each mark's place in `sections`.

    def in_section(self, name: str | None) -> Flags:
        """Which marks belong to a section. None means the whole class."""
        return np.array([name in (None, other) for other in self.sections], np.bool_)[self.section]


def read_marks(connection: Connection, compiled: CompiledCourse, selection: Selection) -> CourseMarks:
    """Those of every section, on the selection's items and within its dates."""
    students, _ = list_students(connection, compiled.course.pk, leavers=True)
    keys = student_keys(connection, compiled, students)
    windows = read_windows(connection, compiled, keys, since=selection.since, until=selection.at)
    marks = collect_marks(compiled.model, windows)
    if selection.chapter is not None:
        marks = marks.where(items_in(compiled, selection)[marks.item])
    numbers: dict[str | None, int] = {}
    latest = [numbers.setdefault(student.section, len(numbers)) for student in students]
    section = np.array(latest, np.int64)[marks.student]
    past = periods(connection, [student.pk for student in students])
    for row, student in enumerate(students):
        for name, until in reversed(past.get(student.pk, ())):
            own = slice(*marks.student.searchsorted([row, row + 1]))
            section[own][marks.at[own] < until] = numbers.setdefault(name, len(numbers))
    return CourseMarks(students, list(numbers), marks, section)
