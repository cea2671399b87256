"""A course's link to an LMS course, and the schedule that keeps it current."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses import external_ids
from app.courses.versions import lock_course
from app.errors import REFUSALS, Conflict, NotFound, Unavailable, as_problem
from app.intake.lms.schemas import LinkState
from app.intake.lms.tables import lms_links
from app.jobs import queue
from app.jobs.queue import LeaseLost
from app.jobs.schemas import JobStarted
from app.jobs.work import Job, Result
from app.kit import times
from app.kit.db.database import Database, upsert
from app.kit.outbound import SiteBusy

Kind = Literal["moodle-sync", "lti-roster"]
SCHEDULE = Caller(None, "LMS schedule", "admin")
_MINUTE = 60 * times.SECOND
_INTERVALS: dict[Kind, int] = {"moodle-sync": 15 * _MINUTE, "lti-roster": 60 * _MINUTE}
# A run that is costly for the LMS is followed by a rest this many times as long.
_REST = 50
_LONGEST_WAIT = 6 * 60 * _MINUTE
_INTERNAL = "masterymap met an internal error. Its operator will find the place in the log."
_NAMES: dict[Kind, str] = {"moodle-sync": "connected to Moodle", "lti-roster": "linked to an LMS activity"}


class LmsCourse(NamedTuple):
    site: str
    id: str
    title: str


def link(
    connection: Connection, caller: Caller, course_pk: int, kind: Kind, to: LmsCourse, *, is_moodle: bool
) -> None:
    """The LMS must have shown that the caller teaches `to`."""
    course = lock_course(connection, course_pk)
    for other in connection.execute(select(lms_links).where(lms_links.c.course_pk == course_pk)):
        if (other.site, other.lms_course) != (to.site, to.id):
            raise Conflict(
                f"This course belongs to the LMS course {other.title!r}. Two LMS courses cannot share one "
                "course, since each one's teachers would see the other's students. Use a copy of it instead."
            )
    fresh = {"title": to.title, "due_at": times.now(), "failures": 0, "problem": None}
    row = {"course_pk": course_pk, "kind": kind, "site": to.site, "lms_course": to.id, **fresh}
    statement = upsert(connection, lms_links).values(row)
    connection.execute(statement.on_conflict_do_update(index_elements=lms_links.primary_key, set_=fresh))
    if is_moodle:
        external_ids.tie(connection, caller, course_pk, f"{to.site}/course/view.php?id={to.id}")
    audit.record(connection, caller, "lms.link", course=course.id, detail=f"{kind}, {to.site}")


def unlink(connection: Connection, caller: Caller, course_pk: int, kind: Kind) -> None:
    """Students and their evidence stay."""
    course = lock_course(connection, course_pk)
    require_link(connection, course_pk, kind)
    connection.execute(delete(lms_links).where(_is(course_pk, kind)))
    audit.record(connection, caller, "lms.unlink", course=course.id, detail=kind)


def find_link(connection: Connection, course_pk: int, kind: Kind) -> LinkState | None:
    row = connection.execute(select(lms_links).where(_is(course_pk, kind))).first()
    return None if row is None else _state(row)


def require_link(connection: Connection, course_pk: int, kind: Kind) -> LinkState:
    if found := find_link(connection, course_pk, kind):
        return found
    raise NotFound(f"This course is not {_NAMES[kind]}.")


def hold_link(connection: Connection, course_pk: int, kind: Kind, began_with: LinkState) -> None:
    """Lock the course for one of a job's writes, unless its link has changed since the job began."""
    lock_course(connection, course_pk)
    current = require_link(connection, course_pk, kind)
    if (current.site, current.lms_course) != (began_with.site, began_with.lms_course):
        raise Conflict("The course was linked to another LMS course meanwhile.")


def linked_courses(connection: Connection, kind: Kind, site: str) -> list[int]:
    query = select(lms_links.c.course_pk).where(lms_links.c.kind == kind, lms_links.c.site == site)
    return list(connection.scalars(query.order_by(lms_links.c.course_pk)))


def start(connection: Connection, caller: Caller, course_pk: int, kind: Kind) -> JobStarted:
    """Run the link's job now. If it is already waiting or running, that job is given."""
    lock_course(connection, course_pk)
    require_link(connection, course_pk, kind)
    # Set now and not only at the job's end, so that a job which crashes is not started over and over.
    _set(connection, course_pk, kind, due_at=times.now() + _INTERVALS[kind])
    return queue.enqueue_once(connection, caller, kind, course_pk=course_pk)


def start_due(database: Database) -> None:
    """Every server calls this each minute. The course's lock lets only one of them start each job."""
    due = select(lms_links.c.course_pk, lms_links.c.kind).where(lms_links.c.due_at <= times.now())

    def start_if_still_due(course_pk: int, kind: Kind, connection: Connection) -> None:
        lock_course(connection, course_pk)
        if connection.execute(due.where(_is(course_pk, kind))).first():
            start(connection, SCHEDULE, course_pk, kind)

    with database.read() as connection:
        waiting = connection.execute(due.order_by(lms_links.c.due_at)).all()
    for course_pk, kind in waiting:
        with suppress(NotFound):  # The course is being deleted.
            database.write(partial(start_if_still_due, course_pk, kind))


def run_and_record(
    job: Job, course_pk: int, kind: Kind, work: Callable[[], Coroutine[Any, Any, Result]]
) -> Result:
    """Do a link's job, keep its outcome for the page, and set the time of the next."""
    began = times.now()
    try:
        report = asyncio.run(work())
    except (Unavailable, LeaseLost):
        raise  # The job will run again.
    except Exception as error:
        problem = as_problem(error).detail if isinstance(error, REFUSALS) else _INTERNAL
        asked = (error.seconds or 0) * times.SECOND if isinstance(error, SiteBusy) else 0
        job.write(partial(_record_failure, course_pk, kind, problem, asked))
        raise
    now = times.now()
    report["seconds"] = round((now - began) / times.SECOND, 2)
    wait = min(_LONGEST_WAIT, max(_INTERVALS[kind], _REST * (now - began)))
    outcome = {"ran_at": now, "succeeded_at": now, "failures": 0, "problem": None, "report": report}
    job.write(lambda connection: _set(connection, course_pk, kind, due_at=now + wait, **outcome))
    return report


def _record_failure(course_pk: int, kind: Kind, problem: str, asked: int, connection: Connection) -> None:
    failures = (connection.scalar(select(lms_links.c.failures).where(_is(course_pk, kind))) or 0) + 1
    now, wait = times.now(), max(asked, min(_LONGEST_WAIT, _INTERVALS[kind] << min(failures - 1, 10)))
    _set(connection, course_pk, kind, ran_at=now, due_at=now + wait, failures=failures, problem=problem)


def _set(connection: Connection, course_pk: int, kind: Kind, **values: Any) -> None:
    connection.execute(update(lms_links).where(_is(course_pk, kind)).values(values))


def _is(course_pk: int, kind: Kind) -> ColumnElement[bool]:
    return (lms_links.c.course_pk == course_pk) & (lms_links.c.kind == kind)


def _state(row: Row[Any]) -> LinkState:
    fields = row._asdict()
    moments = {
        name: fields[name] and times.to_datetime(fields[name]) for name in fields if name.endswith("_at")
    }
    return LinkState(**fields | moments)
