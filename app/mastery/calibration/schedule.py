"""Noticing that a course has changed since its last fit, and when the next one is due.

Storing evidence does no work for this. Every write to a course moves its clock on, and a timer compares that
with the clock that the last fit saw.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, func, select

from app.courses.tables import courses
from app.courses.versions import hold_course, read_clocks
from app.kit import times
from app.kit.db.database import upsert
from app.mastery.tables import calibration_schedules as schedules

# Under a steady stream, a course rests this many times as long as its last fit took.
_REST_PER_WORK = 4

_BEHIND = (
    select(courses.c.id, schedules.c.due_at, schedules.c.took)
    .outerjoin(schedules)
    .where(courses.c.calibration.is_distinct_from("manual"), ~courses.c.deleted)
    .where(courses.c.clock > func.coalesce(schedules.c.covered, 0))
)


def is_behind(connection: Connection, course_pk: int) -> bool:
    """Whether the course calibrates itself, and has changed since it last did."""
    return connection.execute(_BEHIND.where(courses.c.id == course_pk)).first() is not None


def courses_to_attend(connection: Connection) -> list[int]:
    """Those whose change has not been noticed yet, and those that are due."""
    waiting = func.coalesce(schedules.c.due_at, 0) > times.now()
    return list(connection.scalars(_BEHIND.where(~waiting).order_by(schedules.c.due_at)))


def take_turn(connection: Connection, course_pk: int, *, delay: int) -> bool:
    """Whether a fit is due now. Either way the next is put off, so that only one server takes the turn."""
    hold_course(connection, course_pk)
    row, now = connection.execute(_BEHIND.where(courses.c.id == course_pk)).first(), times.now()
    if row is None or (row.due_at or 0) > now:
        return False
    _note(connection, course_pk, {"due_at": now + max(delay, _REST_PER_WORK * (row.took or 0))})
    return row.due_at is not None


def read_clock(connection: Connection, course_pk: int) -> int:
    return read_clocks(connection, [course_pk])[course_pk]


def last_fitted(connection: Connection, course_pk: int) -> int | None:
    number: int | None = connection.scalar(
        select(schedules.c.fitted).where(schedules.c.course_pk == course_pk)
    )
    return number


@contextmanager
def covering(connection: Connection, course_pk: int, *, clock: int, began: int) -> Iterator[dict[str, Any]]:
    """Store a fit of the course as it was at `clock`. The block may add columns to the dict.

    The block's own writes move the clock too, and must not call for another fit.
    """
    hold_course(connection, course_pk)
    undisturbed = read_clock(connection, course_pk) == clock
    noted: dict[str, Any] = {"due_at": None, "took": times.now() - began}
    yield noted
    _note(
        connection,
        course_pk,
        noted | {"covered": read_clock(connection, course_pk) if undisturbed else clock},
    )


def _note(connection: Connection, course_pk: int, values: dict[str, Any]) -> None:
    statement = upsert(connection, schedules).values(course_pk=course_pk, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=schedules.primary_key, set_=values))
