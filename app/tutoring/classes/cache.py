"""What class pages work out, kept in memory so that a load repeats only what has changed.

Every key holds a version of the course and the stamps of the students concerned, which each request reads
from the database. So nothing is ever invalidated: an outdated entry is simply not asked for again.
"""

import hashlib
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from cachetools import LRUCache
from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse
from app.evidence.reading import read_trails
from app.evidence.stamps import read_stamps
from app.kit.db.database import chunks
from app.learner.records import Records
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


def student_keys(
    connection: Connection, compiled: CompiledCourse, students: Sequence[Student]
) -> list[Hashable]:
    """Each stands for a student's records. What depends on the calibration must add the course's version."""
    course, stamps = compiled.course, read_stamps(connection, compiled.course.pk)
    return [(course.pk, course.content_version, student.pk, stamps[student.pk]) for student in students]


def digest(keys: Sequence[Hashable]) -> bytes:
    """One short key for a whole class."""
    return hashlib.sha256(repr(keys).encode()).digest()


def read_windows(
    connection: Connection,
    compiled: CompiledCourse,
    students: Sequence[Student],
    keys: Sequence[Hashable],
    *,
    since: int | None = None,
    until: int | None = None,
) -> Iterator[Records]:
    """Each student's records between two times, both included."""

    def read(places: Sequence[int]) -> list[Records]:
        trails = read_trails(connection, compiled, [students[place].pk for place in places])
        # Copies, since a slice would keep all the others' records in memory with it.
        return [trail.records.copy() for trail in trails]

    for records in remembered(keys, read):
        start = None if since is None else records["at"].searchsorted(since)
        yield records[start : None if until is None else records["at"].searchsorted(until, side="right")]
