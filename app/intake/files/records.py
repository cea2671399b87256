"""From a file's answers to records."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from app.evidence.records import Record, fault_in
from app.formats.results import Answer, Results
from app.kit import times
from app.kit.db.database import chunks

_BATCH = 5000


def batches(results: Results, course: str) -> Iterator[list[Record]]:
    """The answers as records, few enough at a time that other writers get their turn."""
    answers = results.answers
    if len(answers) > _BATCH:
        # A student's records lie together in every index, so this order touches the fewest pages.
        answers = sorted(answers, key=attrgetter("student"))
    for some in chunks(answers, _BATCH):
        yield _records(some, results, course)


def _records(answers: Sequence[Answer], results: Results, course: str) -> list[Record]:
    microseconds = functools.cache(times.to_microseconds)
    identify = record_ids(course)
    records = []
    for row, student, question, item, score, at, attempt in answers:
        record_id = identify(student, question, item, attempt)
        record = Record(
            student, question, item, score, None, None, microseconds(at) if at else None, record_id
        )
        if fault := fault_in(record):
            results.skip(row, fault, question or item)
        else:
            records.append(record)
    return records


def record_ids(course: str) -> Callable[[str, str | None, str | None, str], str]:
    """Later imports find a record by its id alone. Any change to this recipe would double them."""
    prefix = functools.cache(lambda student: _hash(f"{course}\n{student}", 4))

    def identify(student: str, question: str | None, item: str | None, attempt: str) -> str:
        identity = f"{course}\n{student}\n{question or ''}\n{item or ''}\n{attempt}"
        return f"f1-{prefix(student)}{_hash(identity, 10)}"

    return identify


def _hash(text: str, size: int) -> str:
    return hashlib.blake2b(text.encode(), digest_size=size).hexdigest()
