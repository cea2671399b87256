"""For the students whose claims overlap: the rows that do not count, worked out once and remembered."""

import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from typing import Literal, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from sqlalchemy import Connection, exists, select

from app.courses.compiled import CompiledCourse
from app.evidence.claims import CORRECTION, RECORD_KINDS, REPLACED, Claim
from app.evidence.history import OF_OWNERS, claims_by_student
from app.evidence.identity import group_by_answer
from app.evidence.precedence import QuestionMap, counting_claim
from app.evidence.records import Record
from app.evidence.tables import contested_students, evidence
from app.kit.db.database import chunks
from app.students.directory import OWNER
from app.students.tables import students

Target = tuple[str | None, str | None]  # a question or an item
Status = Literal["in force", "repeated", "corrected", "voided"]


class Verdict(NamedTuple):
    """How a student's answers differ from their rows. A later row counts, or it would have a new stamp."""

    outranked: NDArray[np.int64]
    outranked_on: Counter[Target]
    times: Mapping[int, int]  # by row, where another claim gives the answer's time


_MOST_CACHED_ROWS = 2_000_000
_cache: LRUCache[Hashable, Verdict] = LRUCache(
    _MOST_CACHED_ROWS,
    lambda v: min(_MOST_CACHED_ROWS, 50 + len(v.outranked) + 15 * (len(v.outranked_on) + len(v.times))),
)
_cache_lock = threading.Lock()

_IDS_WITH_CLAIMS = (
    select(OWNER, students.c.id, contested_students.c.stamp)
    .select_from(students.outerjoin(contested_students))
    .where(OF_OWNERS, exists().where(evidence.c.student_pk == students.c.id))
)


def load_verdicts(
    connection: Connection, compiled: CompiledCourse, student_pks: Collection[int]
) -> dict[int, Verdict]:
    """A verdict for each of these students who is contested, or has claims under several ids."""
    ids = defaultdict(list)
    for some in chunks(list(student_pks)):
        for owner, pk, stamp in connection.execute(_IDS_WITH_CLAIMS, {"owners": some}):
            ids[owner].append((pk, stamp))
    keys = {
        owner: (compiled.course.pk, compiled.course.content_version, frozenset(own))
        for owner, own in ids.items()
        if len(own) > 1 or own[0][1] is not None
    }
    with _cache_lock:
        verdicts = {owner: _cache[key] for owner, key in keys.items() if key in _cache}
    for owner, claims in claims_by_student(connection, keys.keys() - verdicts.keys()):
        verdicts[owner] = _judge(claims, compiled.questions)
        with _cache_lock:
            _cache[keys[owner]] = verdicts[owner]
    return verdicts


def _judge(claims: list[Claim], questions: QuestionMap) -> Verdict:
    answers = (counting_claim(answer, questions) for answer in group_by_answer(claims, questions))
    counting = {claim.row: claim.at for claim in answers if claim}
    outranked = [claim for claim in claims if claim.kind in RECORD_KINDS and claim.row not in counting]
    return Verdict(
        np.array([claim.row for claim in outranked], dtype=np.int64),
        Counter((claim.record.question, claim.record.item) for claim in outranked),
        {claim.row: at for claim in claims if (at := counting.get(claim.row, claim.at)) != claim.at},
    )


def every_record(
    connection: Connection, compiled: CompiledCourse, student_pk: int
) -> list[tuple[Status, Record]]:
    """All that was ever said of a student's answers and is still stored, oldest first."""
    ((_, claims),) = claims_by_student(connection, [student_pk])
    statuses: dict[int, Status] = {}
    for answer in group_by_answer(claims, compiled.questions):
        counting = counting_claim(answer, compiled.questions)
        for claim in answer:
            if counting is None:
                statuses[claim.row] = "corrected" if answer[-1].kind == REPLACED else "voided"
            elif claim.row == counting.row:
                statuses[claim.row] = "in force"
            else:
                agrees = counting.kind != CORRECTION and claim.record.score == counting.record.score
                statuses[claim.row] = "repeated" if agrees else "corrected"
    return [(statuses.get(c.row, "voided"), c.record) for c in claims if c.kind in RECORD_KINDS]
