"""A course's evidence and final marks, in the form that the forecast learns from."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse, load_compiled
from app.evidence.reading import read_trails
from app.grades.forecast.answers import ANSWER, Year
from app.grades.forecast.learning import PastYear
from app.grades.forecast.marks import read_marks
from app.learner.records import blank_records
from app.students.directory import Student, list_students

# A teacher's rating of E, F, A or N counts as one answer with this score.
_RATING_SCORES = np.array([0.9, 0.7, 0.45, 0.2])


def read_year(connection: Connection, course_pk: int) -> tuple[list[Student], Year]:
    """Leavers are included, in this year as in earlier ones, so that the classes' averages are alike."""
    compiled = load_compiled(connection, course_pk)
    students, _ = list_students(connection, course_pk, leavers=True)
    trails = read_trails(connection, compiled, [student.pk for student in students])
    return students, _to_year(compiled, [trail.records for trail in trails])


def read_past_year(connection: Connection, course_pk: int) -> PastYear:
    students, year = read_year(connection, course_pk)
    marks = read_marks(connection, course_pk)
    return PastYear(year, np.array([marks.get(student.pk, np.nan) for student in students]))


def _to_year(compiled: CompiledCourse, trails: Sequence[np.ndarray]) -> Year:
    """A record on an item counts as one on a question of its own, which follows the course's questions."""
    questions, items = list(compiled.model.questions), list(compiled.model.items)
    first_items = [compiled.items[key] for key in (*(compiled.questions[q][0] for q in questions), *items)]
    chapters, chapter_of = np.unique(
        np.array([item.chapter or item.title or item.id for item in first_items], dtype=object),
        return_inverse=True,
    )
    records = np.concatenate([blank_records(0), *trails])
    answers = np.empty(len(records), ANSWER)
    answers["student"] = np.repeat(np.arange(len(trails)), [len(trail) for trail in trails])
    answers["question"] = np.where(
        records["item"] >= 0, len(questions) + records["item"], records["question"]
    )
    answers["chapter"] = chapter_of[answers["question"]]
    answers["score"] = np.where(records["state"] >= 0, _RATING_SCORES[records["state"]], records["score"])
    for name in ("attempt", "at", "points"):
        answers[name] = records[name]
    counted = (answers["question"] >= 0) & np.isfinite(answers["score"]) & (answers["points"] > 0)
    return Year(answers[counted], len(trails), questions + [f"\n{key}" for key in items], chapters.tolist())
