"""Finding and locking a course, and marking that it has changed."""

import secrets
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, case, select, update

from app.access.callers import no_such_course
from app.courses.tables import courses
from app.errors import NotFound
from app.kit import times

_DELETED = "The course has been deleted."
_COLUMNS = (courses.c.id, courses.c.name, courses.c.version, courses.c.content_version)
_BY_PK = select(*_COLUMNS).where(courses.c.id == bindparam("course"), ~courses.c.deleted)
_LATEST = case((courses.c.clock > bindparam("now"), courses.c.clock), else_=bindparam("now"))
_ADVANCE_CLOCK = (
    update(courses)
    .where(courses.c.id == bindparam("course"), ~courses.c.deleted)
    .values(clock=_LATEST + bindparam("ticks"))
    .returning(*_COLUMNS, courses.c.clock)
)


class Course(NamedTuple):
    """A course as one transaction saw it. `id` is what users write, and `pk` is the row number."""

    pk: int
    id: str
    version: int
    content_version: int  # Unlike `version`, it outlasts a calibration.


def find_course(connection: Connection, course_id: str) -> Course:
    row = connection.execute(select(*_COLUMNS).where(courses.c.name == course_id)).first()
    if row is None:
        raise no_such_course(course_id)
    return Course(*row)


def get_course(connection: Connection, course_pk: int) -> Course:
    row = connection.execute(_BY_PK, {"course": course_pk}).first()
    if row is None:
        raise NotFound(_DELETED)
    return Course(*row)


def hold_course(connection: Connection, course_pk: int) -> Course:
    """Lock a course without moving its clock, to store something that was only worked out from it."""
    row = connection.execute(_BY_PK.with_for_update(key_share=True), {"course": course_pk}).first()
    if row is None:
        raise NotFound(_DELETED)
    return Course(*row)


def read_clocks(connection: Connection, course_pks: Collection[int]) -> dict[int, int]:
    """The clock of each of these courses that is not deleted. Every write to a course moves it on."""
    query = select(courses.c.id, courses.c.clock).where(courses.c.id.in_(course_pks), ~courses.c.deleted)
    return dict(connection.execute(query.order_by(courses.c.id)).all())


def lock_course(connection: Connection, course_pk: int) -> Course:
    """Every write to a course begins here, so its writes form one series across all servers."""
    return reserve_times(connection, course_pk, count=0)[0]


def reserve_times(connection: Connection, course_pk: int, *, count: int) -> tuple[Course, range]:
    """Lock a course, and take `count` microseconds that are later than any taken before.

    The clock moves on even for none, so it also tells whether the course has been written to.
    """
    row = connection.execute(
        _ADVANCE_CLOCK, {"course": course_pk, "now": times.now(), "ticks": max(count, 1)}
    ).first()
    if row is None:
        raise NotFound(_DELETED)
    return Course(*row[:-1]), range(row.clock - count + 1, row.clock + 1)


def new_version() -> int:
    return secrets.randbits(62)


def renew_version(connection: Connection, course: Course) -> Course:
    """Give a locked course a new version, so that all that was worked out from it is rebuilt."""
    return renew_model(connection, course._replace(content_version=new_version()))


def renew_model(connection: Connection, course: Course) -> Course:
    """The same when only the parameters have changed, so what was read of the log still holds."""
    renewed = course._replace(version=new_version())
    versions = {"version": renewed.version, "content_version": renewed.content_version}
    connection.execute(update(courses).where(courses.c.id == course.pk).values(versions))
    return renewed
