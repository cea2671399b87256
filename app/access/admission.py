"""From a proof to a caller, checked against a course and a route's rule. Every request comes through here."""

import asyncio
from typing import Any, NamedTuple

from cachetools import TTLCache
from sqlalchemy import Connection, String, bindparam, select

from app.access import sign_ins, student_tokens
from app.access.callers import (
    Caller,
    as_sections,
    find_in_course,
    no_such_course,
    require_role,
    require_whole_course,
)
from app.access.tables import course_ids, key_courses, keys
from app.errors import Forbidden, Unauthenticated
from app.kit.db.batching import Batcher
from app.kit.db.database import Database
from app.kit.fields import is_course_id

_FREE_MISSES = 10
_LONGEST_DELAY_SECONDS = 2.0

# What `guard.allow` gives.
Rule = dict[str, Any]

_COURSE = bindparam("course", type_=String)
_COURSE_PK = select(course_ids.c.id).where(course_ids.c.name == _COURSE)
# Programs make most requests, so one statement tells all about a key.
_KEY = (
    select(*keys.c["id", "name", "role", "sections"], course_ids.c.id, key_courses.c.course)
    .outerjoin_from(keys, course_ids, course_ids.c.name == _COURSE)
    .outerjoin(key_courses, (key_courses.c.key_id == keys.c.id) & (key_courses.c.course == _COURSE))
    .where(keys.c.digest == bindparam("digest"))
)


class Proof(NamedTuple):
    """The digest of a key or a student token, or of a sign-in's cookie."""

    digest: str
    is_cookie: bool = False


class Admitted(NamedTuple):
    caller: Caller
    course_pk: int | None
    reaches_course: bool


Ask = tuple[Proof, str | None]


class Admission:
    """Every request is checked against the database, so a right ends at once on every replica."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # On SQLite the look-up costs less than the hop to a thread would.
        self._look_up = Batcher(self._look_up_together, in_thread=database.path is None)
        self._misses: TTLCache[str, int] = TTLCache(maxsize=10_000, ttl=300)

    async def admit(self, proof: Proof, rule: Rule, *, address: str, course: str | None = None) -> Admitted:
        """Refuse a wrong proof (401), then a course out of reach (404), then a lacking role (403)."""
        admitted = await self._look_up((proof, course if course and is_course_id(course) else None))
        if admitted is None:
            if proof.is_cookie:
                raise Unauthenticated("You are signed out. Sign in again, then repeat this step.")
            await self.slow_down(address)
            raise Unauthenticated("The key is wrong, has expired or has been revoked.")
        caller, course_pk, reached = admitted
        if course_pk is None:
            reached = "x-creates-course" in rule and (reached or caller.may("teacher"))
        if course is not None and not reached:
            raise no_such_course(course)
        require_role(caller, rule.get("x-roles", []))
        if "x-whole-course" in rule:
            require_whole_course(caller)
        if "x-people-only" in rule and caller.person_id is None and caller.role != "admin":
            raise Forbidden("This needs a person's own account, and you are using a key.")
        return admitted

    async def slow_down(self, address: str) -> None:
        """Delay the answer to an address's repeated wrong proofs. A right one from it is never delayed."""
        misses = self._misses[address] = self._misses.get(address, 0) + 1
        if misses > _FREE_MISSES:
            await asyncio.sleep(min(_LONGEST_DELAY_SECONDS, 0.02 * (misses - _FREE_MISSES)))

    def _look_up_together(self, asks: list[Ask]) -> list[Admitted | None]:
        with self._database.read() as connection:
            found = {ask: _look_up(connection, *ask) for ask in set(asks)}
        return [found[ask] for ask in asks]


def _look_up(connection: Connection, proof: Proof, course: str | None) -> Admitted | None:
    if proof.is_cookie:
        caller = sign_ins.find_caller(connection, proof.digest)
    elif key := connection.execute(_KEY, {"digest": proof.digest, "course": course}).first():
        caller = Caller(key[0], key[1], key[2], sections=as_sections(key[3]))
        return Admitted(caller, key[4], key[5] is not None or caller.role == "admin")
    else:
        caller = student_tokens.find_caller(connection, digest=proof.digest)
    if caller is None:
        return None
    if course is None:
        return Admitted(caller, None, False)
    there = find_in_course(connection, caller, course)
    return Admitted(there or caller, connection.scalar(_COURSE_PK, {"course": course}), there is not None)
