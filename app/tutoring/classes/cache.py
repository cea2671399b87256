"""What class pages work out, kept in memory so that a load repeats only what has changed.

Every key holds a version of the course and the stamps of the students concerned, which each request reads
from the database. So nothing is ever invalidated: an outdated entry is simply not asked for again.
"""

import hashlib
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse
from app.evidence.reading import read_trails
from app.evidence.stamps import read_stamps
from app.kit.db.database import chunks
from app.learner.records import Records, blank_records
from app.students.directory import Student

T = TypeVar("T")

_MOST_BYTES, _ENTRY_BYTES = 96 * 2**20, 600


def _size(value: Any) -> int:
    arrays = value if isinstance(value, tuple) else [value]
    return min(_MOST_BYTES, _ENTRY_BYTES + sum(array.nbytes for array in arrays))


_cache: LRUCache[Hashable, Any] = LRUCache(_MOST_BYTES, _size)
_lock = threading.Lock()


def remembered(keys: Sequence[Hashable], work_out: Callable[[Sequence[int]], Iterable[T]]) -> list[T]:
    """A value for each key: an array, or a tuple of arrays. `work_out` gets the places of those missing."""
    with _lock:
        values: list[Any] = [_cache.get(key) for key in keys]
    for places in chunks([place for place, value in enumerate(values) if value is None], 100):
        for place, value in zip(places, work_out(places), strict=True):
            values[place] = value
        with _lock:
            _cache.update((keys[place], values[place]) for place in places)
    return values


class StudentKey(NamedTuple):
    """Stands for a student's records. What depends on the calibration must add the course's version."""

    content_version: int
    student_pk: int
    revisions: Hashable
    last_row: int


def student_keys(
    connection: Connection, compiled: CompiledCourse, students: Sequence[Student]
) -> list[StudentKey]:
    course, stamps = compiled.course, read_stamps(connection, compiled.course.pk)
    return [StudentKey(course.content_version, student.pk, *stamps[student.pk]) for student in students]


def digest(keys: Sequence[Hashable]) -> bytes:
    """One short key for a whole class."""
    return hashlib.sha256(repr(keys).encode()).digest()


def read_windows(
    connection: Connection,
    compiled: CompiledCourse,
    keys: Sequence[StudentKey],
    *,
    since: int | None = None,
    until: int | None = None,
) -> Iterator[Records]:
    """Each student's records between two times, both included."""
    for some in chunks(keys, 100):
        for records in _read_records(connection, compiled, some):
            start = None if since is None else records["at"].searchsorted(since)
            yield records[start : None if until is None else records["at"].searchsorted(until, side="right")]


def _read_records(
    connection: Connection, compiled: CompiledCourse, keys: Sequence[StudentKey]
) -> list[Records]:
    """A student's records are kept with the last row that they cover, and only later rows are read."""
    nothing = blank_records(0), np.int64(0)
    with _lock:
        kept = {key: _cache.get(key[:-1], nothing) for key in keys}
    # A request with a later snapshot may have kept rows that this one must not see.
    kept = {key: entry if entry[1] <= key.last_row else nothing for key, entry in kept.items()}
    for is_new in (True, False):
        behind = [key for key, (_, row) in kept.items() if row < key.last_row and (row == 0) == is_new]
        after = min((int(kept[key][1]) for key in behind), default=0)
        trails = read_trails(connection, compiled, [key.student_pk for key in behind], after=after)
        for key, trail in zip(behind, trails, strict=True):
            records, covered = kept[key]
            records = np.concatenate([records, trail.records.compress(trail.rows > covered)])
            kept[key] = records.take(records["at"].argsort(kind="stable")), np.int64(key.last_row)
        with _lock:
            _cache.update((key[:-1], kept[key]) for key in behind)
    return [kept[key][0] for key in keys]
