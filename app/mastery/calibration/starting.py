"""Starting a fit, when asked and on the timer.

A small course is fitted in the server itself, because starting a job's process takes far longer than the fit.
"""

from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from app.access import audit
from app.access.callers import Caller
from app.access.limits import lifted
from app.courses.compiled import load_compiled
from app.courses.versions import hold_course, lock_course
from app.errors import NotFound
from app.jobs import queue, work
from app.jobs.schemas import JobStarted
from app.kit import times
from app.kit.db.database import Database
from app.kit.paging import Page
from app.mastery.calibration import refit, schedule
from app.mastery.calibration.schemas import CalibrationOptions
from app.settings import Settings
from app.students.directory import list_students

_SMALL_CLASS, _SMALL_CELLS = 100, 20_000
_SELF = Caller(None, "Self-calibration", "admin")
_HANDLERS = {"calibration": f"{refit.__name__}:{refit.run_asked.__name__}"}
_LEASE = 60 * times.SECOND


def start_calibration(
    database: Database, caller: Caller, course_pk: int, options: CalibrationOptions | None = None
) -> JobStarted:
    def enqueue(connection: Connection) -> tuple[JobStarted, queue.Lease | None]:
        course = lock_course(connection, course_pk)
        arguments = (options or CalibrationOptions()).model_dump()
        if same := queue.find_repeated(
            connection, caller, "calibration", course_pk=course_pk, arguments=arguments
        ):
            return same, None
        audit.record(connection, caller, "calibration.start", course=course.id)
        started = queue.enqueue(connection, caller, "calibration", course_pk=course_pk, arguments=arguments)
        here = _is_small(connection, course_pk)
        return started, queue.claim_new(connection, started, duration=_LEASE) if here else None

    started, lease = database.write(enqueue)
    if lease:
        work.run_claimed(database.url, _HANDLERS, lease)
    return started


def attend_to_changes(database: Database) -> None:
    """Every server calls this on a timer."""
    with database.read() as connection:
        waiting = schedule.courses_to_attend(connection)
    for course_pk in waiting:
        with suppress(NotFound):  # The course may be deleted at any moment.
            if database.write(partial(_take_turn, course_pk=course_pk)):
                refit.refit(database, course_pk)


def refit_soon(database: Database, course_pk: int) -> None:
    """After a change that must not wait for the timer: fit a small course now, and queue a large one."""
    if database.write(partial(_queue_unless_small, course_pk=course_pk)):
        refit.refit(database, course_pk)


def _take_turn(connection: Connection, *, course_pk: int) -> bool:
    """Whether the course is to be fitted here and now."""
    delay = int(Settings().calibration_delay_seconds * times.SECOND)
    return schedule.take_turn(connection, course_pk, delay=delay) and _queue_unless_small(
        connection, course_pk
    )


def _queue_unless_small(connection: Connection, course_pk: int) -> bool:
    """Whether the course is small, and so is left to the caller."""
    hold_course(connection, course_pk)
    if not (small := _is_small(connection, course_pk)):
        queue.enqueue_once(connection, _SELF, "self-calibration", course_pk=course_pk)
    return small


def _is_small(connection: Connection, course_pk: int) -> bool:
    with lifted(connection):
        students, more = list_students(connection, course_pk, leavers=True, page=Page(_SMALL_CLASS))
    return not more and len(students) * len(load_compiled(connection, course_pk).items) <= _SMALL_CELLS
