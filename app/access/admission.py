"""Checking a caller against a course and a role. The API, xAPI and the pages all come through here."""

import asyncio
from typing import Any, NamedTuple

from cachetools import TTLCache
from sqlalchemy import String, bindparam, select

from app.access.callers import Caller, no_such_course, require_role
from app.access.tables import course_ids, key_courses, keys
from app.errors import Unauthenticated
from app.kit.db.batching import Batcher
from app.kit.db.database import Database
from app.kit.fields import is_course_id

_FREE_MISSES = 10
_LONGEST_DELAY_SECONDS = 2.0

# What `guard.allow` gives.
Rule = dict[str, Any]

_COURSE = bindparam("course", type_=String)
_LOOK_UP = (
    select(*keys.c["id", "name", "role"], course_ids.c.id, key_courses.c.course)
    .outerjoin_from(keys, course_ids, course_ids.c.name == _COURSE)
    .outerjoin(key_courses, (key_courses.c.key_id == keys.c.id) & (key_courses.c.course == _COURSE))
    .where(keys.c.digest == bindparam("digest"))
)


class Admitted(NamedTuple):
    caller: Caller
    course_pk: int | None
    listed: bool  # whether the key lists the course


class Admission:
    """Every request is checked against the database, so a revoked key ends at once on every replica."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # On SQLite the look-up costs less than the hop to a thread would.
        self._look_up = Batcher(self._look_up_together, in_thread=database.path is None)
        self._misses: TTLCache[str, int] = TTLCache(maxsize=10_000, ttl=300)

    async def admit(self, digest: str, rule: Rule, *, address: str, course: str | None = None) -> Admitted:
        """Refuse a wrong key (401), then a course out of reach (404), then a lacking role (403)."""
        admitted = await self._look_up((digest, course if course and is_course_id(course) else None))
        if admitted is None:
            # Repeated wrong keys from an address are answered late. A right key from it never is.
            misses = self._misses[address] = self._misses.get(address, 0) + 1
            await asyncio.sleep(min(_LONGEST_DELAY_SECONDS, 0.02 * max(0, misses - _FREE_MISSES)))
            raise Unauthenticated("The key is wrong, or has been revoked.")
        caller, course_pk, listed = admitted
        if course_pk is not None:
            reached = listed or caller.role == "admin"
        else:
            reached = "x-creates-course" in rule and (listed or caller.role != "lms")
        if course is not None and not reached:
            raise no_such_course(course)
        require_role(caller, rule.get("x-roles", []))
        return admitted

    def _look_up_together(self, asks: list[tuple[str, str | None]]) -> list[Admitted | None]:
        found = {}
        with self._database.read() as connection:
            for digest, course in set(asks):
                if row := connection.execute(_LOOK_UP, {"digest": digest, "course": course}).first():
                    found[digest, course] = Admitted(Caller(*row[:3]), row[3], row[4] is not None)
        return [found.get(ask) for ask in asks]
