"""A caller's limit travels with their connections, so that no function has to pass it on.

`students.limits` turns it into the condition that queries for students apply.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection

from app.access.callers import Caller
from app.kit.db.database import Database

T = TypeVar("T")


class Limit(NamedTuple):
    sections: tuple[str, ...] | None
    student_pk: int | None


class _LimitedDatabase(Database):
    """Shares the pools and locks of a database, and marks each connection with a limit."""

    def __init__(self, whole: Database, limit: Limit) -> None:
        vars(self).update(vars(whole))
        self.whole, self._limit = whole, limit

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.whole.read() as connection, _with_limit(connection, self._limit):
            yield connection

    def write(self, change: Callable[[Connection], T]) -> T:
        return self.whole.write(lambda connection: change(connection.execution_options(limit=self._limit)))


def limited(database: Database, caller: Caller) -> Database:
    """The database as this caller may see it."""
    limit = _limit_for(caller)
    return _LimitedDatabase(unlimited(database), limit) if limit else unlimited(database)


def unlimited(database: Database) -> Database:
    """For work whose result must not depend on who asked for it, such as a calibration."""
    return database.whole if isinstance(database, _LimitedDatabase) else database


def limit_of(connection: Connection) -> Limit | None:
    limit: Limit | None = connection.get_execution_options().get("limit")
    return limit


@contextmanager
def lifted(connection: Connection) -> Iterator[None]:
    """`unlimited`, for one block."""
    with _with_limit(connection, None):
        yield


@contextmanager
def seen_by(connection: Connection, caller: Caller) -> Iterator[None]:
    """`limited`, for one block. Use it on a second course, with the caller that `in_course` gave."""
    with _with_limit(connection, _limit_for(caller)):
        yield


def _limit_for(caller: Caller) -> Limit | None:
    return Limit(caller.sections, caller.student_pk) if caller.is_limited else None


@contextmanager
def _with_limit(connection: Connection, limit: Limit | None) -> Iterator[None]:
    before = limit_of(connection)
    connection.execution_options(limit=limit)
    try:
        yield
    finally:
        connection.execution_options(limit=before)
