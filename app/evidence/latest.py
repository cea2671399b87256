"""The time of a course's latest evidence, which every read of mastery asks for."""

import threading
from typing import Any, NamedTuple

from cachetools import LRUCache
from sqlalchemy import Connection, bindparam, exists, literal_column, select

from app.courses.compiled import CompiledCourse
from app.courses.versions import Course
from app.evidence.claims import FEED, VOID, WITHDRAWAL
from app.evidence.history import IN_FORCE, IS_RECORD
from app.evidence.reading import newest_row
from app.evidence.tables import evidence, withheld_imports

_END_OF_TIME = 2**62

_other = evidence.alias("other")
_IS_AMENDED = exists().where(
    _other.c.record_id == evidence.c.record_id,
    _other.c.course_pk + literal_column("0") == evidence.c.course_pk,
    (_other.c.id > evidence.c.id)
    | (_other.c.kind == VOID)
    | ((_other.c.kind == WITHDRAWAL) & (_other.c.source == FEED)),
    _other.c.import_id.is_(None) | _other.c.import_id.not_in(select(withheld_imports.c.import_id)),
)
_STANDS = IS_RECORD & IN_FORCE & ~_IS_AMENDED
_ROWS = select(*evidence.c["at", "question_pk", "item"]).where(evidence.c.course_pk == bindparam("course"))
_TOP = _ROWS.add_columns(_STANDS).order_by(evidence.c.at.desc()).limit(literal_column("1"))
_UP_TO = _ROWS.where(_STANDS, evidence.c.at <= bindparam("until")).order_by(evidence.c.at.desc())
_ADDED = _ROWS.where(_STANDS, evidence.c.id > bindparam("row"))


class _Searched(NamedTuple):
    """No row up to `row` with a time after `at` counts. That lasts as long as the course's version."""

    row: int
    at: int


_searched: LRUCache[Course, _Searched] = LRUCache(1000)
_lock = threading.Lock()


def latest_time(connection: Connection, compiled: CompiledCourse) -> int | None:
    """The time of the latest record that is neither held nor replaced, among all of the course's students."""
    course = compiled.course
    top = connection.execute(_TOP, {"course": course.pk}).first()
    if top is None or (top[3] and _is_mapped(compiled, top)):
        return int(top.at) if top else None
    # Many rows that do not count may be the latest, as during an import. They are passed over only once.
    with _lock:
        before = _searched.get(course)
    found = [_walk_back(connection, compiled, before.at if before else _END_OF_TIME)]
    if before:
        added = connection.execute(_ADDED, {"course": course.pk, "row": before.row})
        found += [row.at for row in added if _is_mapped(compiled, row)]
    latest = max((at for at in found if at is not None), default=None)
    searched = _Searched(newest_row(connection, course.pk), -_END_OF_TIME if latest is None else latest)
    with _lock:
        _searched[course] = searched
    return latest


def _walk_back(connection: Connection, compiled: CompiledCourse, until: int) -> int | None:
    limit = 16
    while True:
        rows = connection.execute(_UP_TO.limit(limit), {"course": compiled.course.pk, "until": until}).all()
        if counting := next((row for row in rows if _is_mapped(compiled, row)), None):
            return int(counting.at)
        if len(rows) < limit:
            return None
        until, limit = rows[-1].at, 8 * limit


def _is_mapped(compiled: CompiledCourse, row: Any) -> bool:
    return row.question_pk in compiled.question_index if row.item is None else row.item in compiled.items
