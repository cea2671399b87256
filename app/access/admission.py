"""Checking a key against a course and a role. The API, xAPI and the pages all come through here."""

import asyncio
from collections.abc import Collection
from typing import NamedTuple

from cachetools import TTLCache
from sqlalchemy import bindparam, select

from app.access.callers import Caller, Role, no_such_course, require_role
from app.access.tables import key_courses, keys
from app.courses.tables import courses
from app.errors import Unauthenticated
from app.kit.db.batching import Batcher
from app.kit.db.database import Database
from app.kit.fields import is_course_id

_FREE_MISSES = 10
_LONGEST_DELAY_SECONDS = 2.0

_LOOK_UP = (
    select(keys.c.id, keys.c.name, keys.c.role, courses.c.id, key_courses.c.course)
    .select_from(keys)
    .outerjoin(courses, courses.c.name == bindparam("course"))
    .outerjoin(
        key_courses, (key_courses.c.key_id == keys.c.id) & (key_courses.c.course == bindparam("course"))
    )
    .where(keys.c.digest == bindparam("digest"))
)


class Standing(NamedTuple):
    caller: Caller
    course_pk: int | None
    listed: bool


class Admission:
    """Every request is checked against the database, so a revoked key ends at once on every replica."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # On SQLite the look-up costs less than the hop to a thread would.
        self._look_up = Batcher(self._look_up_together, in_thread=database.path is None)
        self._misses: TTLCache[str, int] = TTLCache(maxsize=10_000, ttl=300)

    async def admit(
        self,
        digest: str,
        *,
        address: str,
        roles: Collection[Role],
        course: str | None = None,
        creates: bool = False,
    ) -> Standing:
        """Refuse a wrong key (401), then a course out of reach (404), then a lacking role (403)."""
        standing = await self._look_up((digest, course if course and is_course_id(course) else None))
        if standing is None:
            await self.slow_down(address)
            raise Unauthenticated("The key is wrong, or has been revoked.")
        caller, course_pk, listed = standing
        if course is not None:
            if course_pk is not None:
                reached = listed or caller.role == "admin"
            else:
                reached = creates and (listed or caller.role != "lms")
            if not reached:
                raise no_such_course(course)
        require_role(caller, roles)
        return standing

    async def slow_down(self, address: str) -> None:
        """Delay the answer to an address's repeated wrong keys. A right key from it is never delayed."""
        misses = self._misses[address] = self._misses.get(address, 0) + 1
        if misses > _FREE_MISSES:
            await asyncio.sleep(min(_LONGEST_DELAY_SECONDS, 0.02 * (misses - _FREE_MISSES)))

    def _look_up_together(self, asks: list[tuple[str, str | None]]) -> list[Standing | None]:
        found = {}
        with self._database.read() as connection:
            for digest, course in set(asks):
                if row := connection.execute(_LOOK_UP, {"digest": digest, "course": course}).first():
                    found[digest, course] = Standing(Caller(*row[:3]), row[3], row[4] is not None)
        return [found.get(ask) for ask in asks]
