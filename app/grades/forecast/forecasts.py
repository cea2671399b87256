"""Starting a course's forecast, keeping it current, and reading it.

The stored figures are stamped with the clocks of the courses that they came from. Any write to one of those
moves its clock, and the next reader then works the forecast out again.
"""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from app.access import audit
from app.access.callers import COMMAND_LINE, Caller, find_in_course, in_course, reaches, require_whole_course
from app.access.limits import unlimited
from app.courses.documents import list_courses
from app.courses.versions import find_course, get_course, hold_course, read_clocks
from app.errors import Invalid
from app.grades.forecast import marks
from app.grades.forecast.schemas import ForecastPage, ForecastReport, StudentForecast
from app.grades.past import MIN_ROWS
from app.grades.prediction import urgency
from app.grades.tables import forecasts, student_forecasts
from app.jobs import queue
from app.jobs.schemas import JobStarted
from app.jobs.work import Ending, Job
from app.kit.db.database import Database, chunks, upsert
from app.kit.paging import EVERYTHING, Page
from app.students.directory import Student, list_students

NO_PAST_YEAR = (
    "There is no earlier year to learn from, so there is no forecast. Upload the final marks of an earlier "
    "year's course, then choose that course here."
)
_OTHER_BANDS = "The earlier courses' final marks have different bands. Upload them again with the same bands."
# Readers who find a stale forecast at the same moment wait for one of them to refresh it.
_REFRESHING = [threading.Lock() for _ in range(16)]


class Source(NamedTuple):
    id: str
    title: str | None
    final_marks: int


class Computed(NamedTuple):
    stamp: list[list[int]]
    report: ForecastReport
    students: dict[int, dict[str, Any]]  # By primary key.


def possible_sources(connection: Connection, caller: Caller, course_pk: int) -> list[Source]:
    """The other courses in which the caller sees every student."""
    sources = []
    for course in list_courses(connection, caller, page=Page()).courses:
        there, pk = find_in_course(connection, caller, course.id), find_course(connection, course.id).pk
        if pk != course_pk and there and there.may("viewer") and not there.is_limited:
            sources.append(Source(course.id, course.title, marks.count_marks(connection, pk)))
    return sources


def choose_sources(connection: Connection, caller: Caller, course_pk: int, names: Sequence[str]) -> None:
    """Sets the courses to learn from, and leaves the forecast stale. The caller must see all of each."""
    course, sources = hold_course(connection, course_pk), []
    for name in dict.fromkeys(names):
        require_whole_course(in_course(connection, caller, name, "viewer"))
        sources.append(find_course(connection, name).pk)
        if sources[-1] == course_pk:
            raise Invalid("A course cannot learn from its own final marks. Choose an earlier year's course.")
        if not marks.count_marks(connection, sources[-1]):
            raise Invalid(f"The course {name!r} has no final marks. Upload them there first.")
    if not sources:
        raise Invalid(NO_PAST_YEAR)
    if (count := sum(marks.count_marks(connection, source) for source in sources)) < MIN_ROWS:
        raise Invalid(f"A forecast needs at least {MIN_ROWS} earlier final marks, and there are {count}.")
    first, *others = filter(None, (marks.read_scheme(connection, source) for source in sources))
    if not all(map(first.agrees_with, others)):
        raise Invalid(_OTHER_BANDS)
    _store(connection, course_pk, sources, Computed([], ForecastReport(), {}))
    audit.record(connection, caller, "forecast.start", course=course.id)


def start_forecast(
    connection: Connection, caller: Caller, course_pk: int, names: Sequence[str]
) -> JobStarted:
    choose_sources(connection, caller, course_pk, names)
    return queue.enqueue(connection, caller, "forecast", course_pk=course_pk)


def run(job: Job) -> Ending:
    assert job.course_pk is not None
    refresh(job.database, job.course_pk)
    with job.database.read() as connection:
        found = read_forecast(connection, COMMAND_LINE, job.course_pk)
    return found.model_dump(include={"basis", "note"}) | {"students": len(found.students)}


def stop_forecast(connection: Connection, caller: Caller, course_pk: int) -> None:
    course = hold_course(connection, course_pk)
    _forget_students(connection, course_pk)
    connection.execute(delete(forecasts).where(forecasts.c.course_pk == course_pk))
    audit.record(connection, caller, "forecast.stop", course=course.id)


def stale_sources(connection: Connection, course_pk: int) -> list[int] | None:
    """The courses that the forecast learns from if it is out of date, and otherwise None."""
    row = connection.execute(select(forecasts).where(forecasts.c.course_pk == course_pk)).first()
    return row.learn_from if row and row.stamp != _stamp(connection, course_pk, row.learn_from) else None


def refresh(database: Database, course_pk: int) -> None:
    """Does nothing if the forecast is current, or if there is none."""
    database = unlimited(database)
    with _REFRESHING[course_pk % len(_REFRESHING)]:
        with database.read() as connection:
            if (sources := stale_sources(connection, course_pk)) is None:
                return
        computed = _compute(database, course_pk, sources)

        def store(connection: Connection) -> None:
            hold_course(connection, course_pk)
            # Meanwhile a teacher may have stopped it, or chosen other courses.
            if stale_sources(connection, course_pk) == sources:
                _store(connection, course_pk, sources, computed)

        database.write(store)


def read_forecast(
    connection: Connection,
    caller: Caller,
    course_pk: int,
    *,
    section: str | None = None,
    page: Page = EVERYTHING,
) -> ForecastPage:
    """As last worked out, in the order of the students' ids."""
    row = connection.execute(select(forecasts).where(forecasts.c.course_pk == course_pk)).first()
    if row is None:
        return ForecastPage(note=NO_PAST_YEAR, learn_from=[], students=[], next=None)
    sources = [get_course(connection, pk).id for pk in read_clocks(connection, row.learn_from)]
    report = ForecastReport.model_validate(row.report)
    listed, cursor = (
        list_students(connection, course_pk, section=section, page=page) if report.basis else ([], None)
    )
    return ForecastPage(
        basis=report.basis,
        note=report.note,
        learn_from=[name for name in sources if reaches(connection, caller, name, "viewer")],
        students=_documents(connection, listed, bands=report.basis.bands) if report.basis else [],
        next=cursor,
    )


def riskiest_first(students: Sequence[StudentForecast]) -> list[StudentForecast]:
    return sorted(students, key=lambda student: urgency(student.risk, student.probabilities))


def _documents(
    connection: Connection, listed: Sequence[Student], *, bands: list[str]
) -> list[StudentForecast]:
    stored: dict[int, dict[str, Any]] = {}
    for some in chunks([student.pk for student in listed]):
        query = select(student_forecasts).where(student_forecasts.c.student_pk.in_(some))
        stored.update((pk, forecast) for pk, forecast in connection.execute(query))
    return [
        StudentForecast(
            student=student.id,
            display_name=student.display_name,
            section=student.section,
            **found | {"probabilities": {band: found["probabilities"][band] for band in bands}},
        )
        for student in listed
        if (found := stored.get(student.pk))
    ]


def _stamp(connection: Connection, course_pk: int, sources: Sequence[int]) -> list[list[int]]:
    return [[pk, clock] for pk, clock in read_clocks(connection, [course_pk, *sources]).items()]


def _compute(database: Database, course_pk: int, sources: Sequence[int]) -> Computed:
    # These load scipy, which a server that never forecasts is spared.
    from app.grades.forecast.learning import TooLittleToLearnFrom, forecast
    from app.grades.forecast.reading import read_past_year, read_year

    with database.read() as connection:
        stamp = _stamp(connection, course_pk, sources)
        schemes = {
            pk: scheme
            for pk in read_clocks(connection, sources)
            if (scheme := marks.read_scheme(connection, pk))
        }
        if not schemes:
            return Computed(stamp, ForecastReport(note=NO_PAST_YEAR), {})
        first, *others = schemes.values()
        if not all(map(first.agrees_with, others)):
            return Computed(stamp, ForecastReport(note=_OTHER_BANDS), {})
        students, year = read_year(connection, course_pk)
        past = [read_past_year(connection, pk) for pk in schemes]
    try:
        found = forecast(year, past, first)
    except TooLittleToLearnFrom as shortage:
        return Computed(stamp, ForecastReport(note=str(shortage)), {})
    by_pk = {students[place].pk: each for place, each in found.students.items()}
    return Computed(stamp, ForecastReport.model_validate({"basis": found.basis}), by_pk)


def _store(connection: Connection, course_pk: int, sources: Sequence[int], computed: Computed) -> None:
    values = {"learn_from": sources, "stamp": computed.stamp, "report": computed.report.model_dump()}
    saved = upsert(connection, forecasts).values(course_pk=course_pk, **values)
    connection.execute(saved.on_conflict_do_update(index_elements=[forecasts.c.course_pk], set_=values))
    _forget_students(connection, course_pk)
    # A student may have been erased since the evidence was read.
    present, _ = list_students(connection, course_pk, leavers=True)
    if rows := [
        {"student_pk": s.pk, "forecast": computed.students[s.pk]}
        for s in present
        if s.pk in computed.students
    ]:
        connection.execute(insert(student_forecasts), rows)


def _forget_students(connection: Connection, course_pk: int) -> None:
    connection.execute(
        delete(student_forecasts).where(student_forecasts.c.student_pk.in_(marks.rows_of(course_pk)))
    )
