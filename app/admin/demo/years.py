"""The demo's two simulated years of secondary maths: last year whole, and this one thirty weeks in."""

import csv
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection

from app.access.callers import COMMAND_LINE
from app.admin.demo.school_year import WEEK, Reteaching, SchoolYear, simulate_year
from app.courses.schemas import CourseDocument
from app.evidence.log import Submission, add_evidence
from app.grades.forecast.forecasts import choose_sources
from app.grades.forecast.marks import Mark, store_marks
from app.grades.scheme import Scheme
from app.kit import times
from app.kit.db.database import chunks
from app.kit.db.migrate import SEED_DATA
from app.students import moves
from app.students.directory import save_profile
from app.students.schemas import Profile
from app.tutoring.classes.reteachings import mark_retaught
from app.tutoring.classes.schemas import ReteachingRequest

THIS_YEAR, LAST_YEAR = "demo-maths", "demo-maths-last-year"
_WEEKS_DONE, _MOVE_WEEK, _SECTIONS = 30, 18, 4


class Years(NamedTuple):
    last: SchoolYear
    this: SchoolYear


def document(when: str) -> CourseDocument:
    return CourseDocument(**_years().this.course_document(), title=f"Maths, {when} (simulated students)")


@cache
def _years() -> Years:
    """The same answers every time, with this year's latest quizzes in the week before this one."""
    with (SEED_DATA / "secondary_maths.csv").open(encoding="utf-8", newline="") as file:
        items = [
            {"id": key, "title": title, "prerequisites": before.replace(";", " ").split(), "chapter": chapter}
            for key, title, before, chapter in list(csv.reader(file))[1:]
        ]
    today = times.now() // times.DAY * times.DAY
    start = today - times.to_datetime(today).weekday() * times.DAY - _WEEKS_DONE * WEEK
    return Years(
        last=simulate_year(1, sections=_SECTIONS, items=items, start=start - 52 * WEEK),
        this=simulate_year(2, sections=_SECTIONS, items=items, start=start, slipping=2),
    )


def fill_last_year(connection: Connection, course_pk: int) -> None:
    year = _years().last
    _fill(connection, course_pk, year, until=_years().this.start)
    exam = Scheme("Exam", ["A", "B", "C", "D", "Fail"], [85.0, 70.0, 55.0, 40.0, 0.0], [0.0, 100.0], 40.0)
    final = {
        student: Mark(float(mark), str(mark))
        for student, mark in zip(year.students, year.final_marks, strict=True)
    }
    store_marks(connection, COMMAND_LINE, course_pk, exam, final)


def fill_this_year(connection: Connection, course_pk: int) -> None:
    year = _years().this
    pks = _fill(connection, course_pk, year, until=year.end_of(_WEEKS_DONE - 1))
    # One reteaching follows the latest quiz, and so is not checked yet.
    seen = [item for item, week in enumerate(year.taught_in) if week < _WEEKS_DONE]
    worst = min(seen, key=lambda item: year.skill[_WEEKS_DONE - 1, year.section_of == 0, item].mean())
    _mark(connection, course_pk, year, Reteaching(0, worst, _WEEKS_DONE, year.end_of(_WEEKS_DONE - 1), False))
    choose_sources(connection, COMMAND_LINE, course_pk, [LAST_YEAR])
    moves.move_students(connection, {pks[0]: year.sections[1]}, since=year.end_of(_MOVE_WEEK))
    moves.set_active(connection, [pks[-1]], False, since=year.end_of(_WEEKS_DONE - 1))


def _fill(connection: Connection, course_pk: int, year: SchoolYear, *, until: int) -> list[int]:
    """Gives each student's pk."""
    pks = []
    for student, section in zip(year.students, year.section_of, strict=True):
        name = f"Simulated student {student.removeprefix('sim-')}"
        profile = Profile(display_name=name, section=year.sections[section])
        pks.append(save_profile(connection, COMMAND_LINE, course_pk, student, profile).pk)
    for some in chunks(list(year.records(until=until)), 10_000):
        add_evidence(connection, Submission(COMMAND_LINE, course_pk, some))
    for lesson in year.reteachings:
        if lesson.at <= until:
            _mark(connection, course_pk, year, lesson)
    return pks


def _mark(connection: Connection, course_pk: int, year: SchoolYear, lesson: Reteaching) -> None:
    request = ReteachingRequest(
        item=year.items[lesson.item]["id"],
        section=year.sections[lesson.section],
        date=times.to_datetime(lesson.at).date(),
    )
    mark_retaught(connection, COMMAND_LINE, course_pk, request)
