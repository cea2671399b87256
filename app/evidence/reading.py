"""Reading the records in force: as they were sent, or as arrays for the student model."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, Text, bindparam, cast, exists, func, literal_column, select

from app.courses.compiled import CompiledCourse
from app.courses.tables import questions
from app.evidence.history import RECORDS, to_record
from app.evidence.records import Record
from app.evidence.schemas import EvidencePage, RecordDocument
from app.evidence.tables import ORIGINAL, VOID, evidence
from app.kit.db.database import chunks
from app.kit.paging import Page, read_page
from app.learner.records import RECORD
from app.students.directory import OWNER
from app.students.tables import students

_later = evidence.alias("later")
# No void, and no later correction. The literal lets both databases use the small index of amendments.
IN_FORCE = ~exists().where(
    _later.c.kind != literal_column(str(ORIGINAL)),
    _later.c.course_pk == evidence.c.course_pk,
    _later.c.record_id == evidence.c.record_id,
    (_later.c.id > evidence.c.id) | (_later.c.kind == VOID),
)
_OWNERS = bindparam("owners", type_=students.c.id.type, expanding=True)
_OF_OWNERS = students.c.id.in_(_OWNERS) | students.c.primary_id.in_(_OWNERS)
# What `to_trails` reads, for the students in the parameter `owners`.
TRAIL_ROWS = (
    select(OWNER, *evidence.c["id", "at", "question_pk", "item", "score", "state"])
    .add_columns(cast(evidence.c.likelihood, Text), *evidence.c["attempt", "points", "hints"])
    .select_from(students.join(evidence))
    .where(_OF_OWNERS, IN_FORCE)
)


class Trail(NamedTuple):
    """One student's records in force, held ones included, by time and then arrival."""

    records: NDArray[np.void]
    rows: NDArray[np.int64]  # each record's row in the log


def read_trails(connection: Connection, compiled: CompiledCourse, student_pks: Sequence[int]) -> list[Trail]:
    """The trail of each student, under all their ids."""
    trails: list[Trail] = []
    for some in chunks(student_pks, 200):
        trails += query_trails(connection, compiled, TRAIL_ROWS, some)
    return trails


def query_trails(
    connection: Connection,
    compiled: CompiledCourse,
    query: Select[*tuple[Any, ...]],
    student_pks: Sequence[int],
) -> list[Trail]:
    """Trails from `TRAIL_ROWS`, or from a narrowing of it."""
    # The driver's own tuples: wrapping each in a Row would add half to the cost of a class.
    with connection.execute(query, {"owners": student_pks}) as result:
        return to_trails(compiled, result.cursor.fetchall(), student_pks)


def to_trails(
    compiled: CompiledCourse, rows: Sequence[Sequence[Any]], student_pks: Sequence[int]
) -> list[Trail]:
    owners, ids, at, question_rows, items, scores, states, texts, *details = (
        zip(*rows, strict=True) if rows else [()] * 11
    )
    likelihoods = [text and orjson.loads(text) for text in texts]
    index = compiled.question_index
    records = _array(
        compiled,
        at,
        [index.get(row, -1) for row in question_rows],
        items,
        scores,
        states,
        likelihoods,
        *details,
    )
    owner, row_ids = np.array(owners, dtype=np.int64), np.array(ids, dtype=np.int64)
    order = np.lexsort((row_ids, records["at"], owner))
    records, row_ids, owner = records[order], row_ids[order], owner[order]
    bounds = zip(
        owner.searchsorted(student_pks, "left"), owner.searchsorted(student_pks, "right"), strict=True
    )
    return [Trail(records[start:end], row_ids[start:end]) for start, end in bounds]


def to_array(compiled: CompiledCourse, records: Sequence[Record]) -> NDArray[np.void]:
    """Records that are not in the log, in the student model's form. Each must have its time."""
    _, names, items, scores, states, likelihoods, at, _, *details = (
        zip(*records, strict=True) if records else [()] * 11
    )
    index = compiled.model.question_index
    return _array(
        compiled, at, [index.get(name, -1) for name in names], items, scores, states, likelihoods, *details
    )


def read_records(connection: Connection, rows: Collection[int]) -> dict[int, Record]:
    """The records at these rows of the log, as they were sent."""
    query = RECORDS.add_columns(evidence.c.id)
    return {
        row.id: to_record(row)
        for some in chunks([int(row) for row in rows])
        for row in connection.execute(query.where(evidence.c.id.in_(some)))
    }


def list_evidence(
    connection: Connection, compiled: CompiledCourse, *, student_pk: int | None = None, page: Page
) -> EvidencePage:
    """Records in force, in the order in which they were stored."""
    query = RECORDS.add_columns(evidence.c.id).where(IN_FORCE)
    if student_pk is None:
        query = query.where(evidence.c.course_pk == compiled.course.pk)
    else:
        family = select(students.c.id).where(_OF_OWNERS).params(owners=[student_pk])
        query = query.where(evidence.c.student_pk.in_(connection.scalars(family).all()))
    rows, cursor = read_page(connection, query, by=evidence.c.id, page=page)
    documents = [
        RecordDocument.from_record(to_record(row), held=compiled.holds(question=row.question, item=row.item))
        for row in rows
    ]
    return EvidencePage(evidence=documents, next=cursor)


def count_by_question(connection: Connection, course_pk: int) -> dict[str, int]:
    """How many records in force each question has, mapped or not."""
    query = (
        select(questions.c.name, func.count())
        .select_from(evidence.join(questions, questions.c.id == evidence.c.question_pk))
        .where(evidence.c.course_pk == course_pk, IN_FORCE)
        .group_by(questions.c.name)
    )
    return dict(connection.execute(query).all())


def _array(
    compiled: CompiledCourse,
    at: Sequence[int],
    question_places: Sequence[int],
    items: Sequence[str | None],
    scores: Sequence[float | None],
    states: Sequence[int | None],
    likelihoods: Sequence[Sequence[float] | None],
    attempts: Sequence[str | None],
    points: Sequence[float | None],
    hints: Sequence[int | None],
) -> NDArray[np.void]:
    index = compiled.model.item_index
    records = np.empty(len(at), dtype=RECORD)
    records["at"] = at
    records["question"] = question_places
    records["item"] = [index.get(item or "", -1) for item in items]
    records["score"] = np.array(scores, dtype=np.float64)  # None becomes NaN
    records["state"] = [-1 if state is None else state for state in states]
    hashes = {attempt: _hash(attempt) if attempt else 0 for attempt in set(attempts)}
    records["attempt"] = list(map(hashes.__getitem__, attempts))
    records["points"] = [available or 1 for available in points]
    records["hints"] = [taken or 0 for taken in hints]
    records["likelihood"] = np.nan
    for place, likelihood in enumerate(likelihoods):
        if likelihood is not None:
            # Only the ratios matter, and at this scale no product of them overflows.
            records["likelihood"][place] = np.divide(likelihood, max(likelihood))
    return records


def _hash(attempt: str) -> int:
    """63 bits that are the same in every process, since overlays store them."""
    return int.from_bytes(hashlib.blake2b(attempt.encode(), digest_size=8).digest()) >> 1
