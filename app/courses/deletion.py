"""Deleting a course: it is hidden at once, and then emptied in writes that hold up no other course."""

import threading
import time
from functools import partial

from sqlalchemy import Connection, Delete, bindparam, delete, select, tuple_, update

from app.access import audit, members
from app.access.callers import Caller
from app.courses.tables import courses, external_ids
from app.courses.versions import lock_course
from app.jobs.purging import purge_or_queue
from app.jobs.tables import jobs
from app.kit.db.database import Database, metadata

_SERVICE = Caller(None, "course deletion", "admin")
# A write on PostgreSQL holds up no other course, and finding each batch may cost a scan of the whole index.
_ROWS_AT_ONCE = {"sqlite": 200, "postgresql": 50_000}
# On SQLite the commit then takes about three times as long again.
_WRITE_SECONDS = 0.015
_REST_SECONDS = 0.015
# Two threads that took turns at it would leave no pause for other writes.
_emptying = threading.Lock()


def delete_course(database: Database, caller: Caller, course_pk: int, *, wait: float) -> None:
    """Delete a course with all that it holds. What is left after `wait` seconds goes in the background."""

    def hide(connection: Connection) -> None:
        course = lock_course(connection, course_pk)
        hidden = {"deleted": True, "name": f"~{course.pk}", "title": None}
        connection.execute(update(courses).where(courses.c.id == course.pk).values(hidden))
        for table in (external_ids, jobs):
            connection.execute(delete(table).where(table.c.course_pk == course.pk))
        members.course_deleted(connection, course.id)
        audit.record(connection, caller, "course.delete", course=course.id)

    database.write(hide)
    _empty(database, course_pk, until=time.monotonic() + wait)


def finish_deletions(database: Database) -> None:
    """Every server calls this regularly, so a deletion also outlasts a restart."""
    with database.read() as connection:
        course_pk = connection.scalar(select(courses.c.id).where(courses.c.deleted).limit(1))
    if course_pk is not None:
        # A server that is told to stop waits for this call.
        _empty(database, course_pk, until=time.monotonic() + 3)


def _empty(database: Database, course_pk: int, *, until: float) -> None:
    statements = _deletions(_ROWS_AT_ONCE["sqlite" if database.path else "postgresql"])
    while time.monotonic() < until:
        with _emptying:
            if database.write(partial(_delete_some, course_pk=course_pk, statements=statements)):
                purge_or_queue(database, _SERVICE)
                return
            time.sleep(_REST_SECONDS)


def _deletions(rows: int) -> list[Delete]:
    """For each table that refers to courses, a deletion of `rows` rows. Tables precede their parents."""
    return [
        delete(table).where(
            tuple_(*table.primary_key).in_(
                select(*table.primary_key)
                .where(key.parent == bindparam("course"))
                .limit(rows)
                .correlate(None)
            )
        )
        for table in reversed(metadata.sorted_tables)
        for key in table.foreign_keys
        if key.references(courses) and key.ondelete == "CASCADE"
    ]


def _delete_some(connection: Connection, *, course_pk: int, statements: list[Delete]) -> bool:
    """Gives True once the course is gone."""
    own = courses.c.id == course_pk
    if connection.scalar(select(courses.c.id).where(own).with_for_update()) is None:
        return True
    until = time.monotonic() + _WRITE_SECONDS
    for statement in statements:
        while connection.execute(statement, {"course": course_pk}).rowcount:
            if time.monotonic() > until:
                return False
    connection.execute(delete(courses).where(own))
    return True
