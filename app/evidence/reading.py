"""Reading the records that count: as they were sent, or as arrays for the student model."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, Text, cast, func, select

from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.tables import questions
from app.evidence.arrays import fill_array
from app.evidence.arrays import to_array as to_array
from app.evidence.history import (
    ANY_SOURCE,
    CLAIMS,
    IN_FORCE,
    IS_RECORD,
    OF_OWNERS,
    STUDENTS_AT_ONCE,
    to_claim,
)
from app.evidence.records import Record
from app.evidence.schemas import EvidencePage, RecordDocument
from app.evidence.tables import evidence
from app.evidence.verdicts import Target, Verdict, load_verdicts
from app.kit.db.database import chunks
from app.kit.paging import Page, read_page
from app.learner.records import Records
from app.students.directory import OWNER
from app.students.limits import of_visible, visible
from app.students.tables import students

_LISTED_QUESTIONS = 5000

# What `to_trails` reads, for the students in the parameter `owners`.
TRAIL_ROWS = (
    select(OWNER, *evidence.c["id", "question_pk", "at", "item", "score", "state"])
    .add_columns(cast(evidence.c.likelihood, Text), *evidence.c["attempt", "points", "hints"])
    .select_from(students.join(evidence))
    .where(OF_OWNERS, ANY_SOURCE, IS_RECORD, IN_FORCE)
)


class Trail(NamedTuple):
    """One student's records that count, held ones included, by time and then arrival."""

    records: Records
    rows: NDArray[np.int64]  # each record's row in the log


def read_trails(
    connection: Connection, compiled: CompiledCourse, student_pks: Sequence[int], *, after: int = 0
) -> list[Trail]:
    """The trail of each student under all their ids, or its part that lies `after` a row of the log."""
    trails: list[Trail] = []
    query = TRAIL_ROWS.where(evidence.c.id > after) if after else TRAIL_ROWS
    for some in chunks(student_pks, STUDENTS_AT_ONCE):
        trails += query_trails(connection, compiled, query, some)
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
        trails = dict(
            zip(student_pks, to_trails(compiled, result.cursor.fetchall(), student_pks), strict=True)
        )
    with_rows = [student_pk for student_pk, trail in trails.items() if len(trail.rows)]
    for student_pk, verdict in load_verdicts(connection, compiled, with_rows).items():
        trails[student_pk] = _judged(trails[student_pk], verdict)
    return [trails[student_pk] for student_pk in student_pks]


def to_trails(
    compiled: CompiledCourse, rows: Sequence[Sequence[Any]], student_pks: Sequence[int]
) -> list[Trail]:
    owners, ids, question_rows, at, items, scores, states, texts, *details = (
        zip(*rows, strict=True) if rows else [()] * 11
    )
    index = compiled.question_index
    places = [index.get(row, -1) for row in question_rows]
    likelihoods = [text and orjson.loads(text) for text in texts] if any(texts) else texts
    records = fill_array(compiled, at, places, items, scores, states, likelihoods, *details)
    owner, row_ids = np.array(owners, dtype=np.int64), np.array(ids, dtype=np.int64)
    order = np.lexsort((row_ids, records["at"], owner))
    records, row_ids, owner = records.take(order), row_ids[order], owner[order]
    bounds = zip(
        owner.searchsorted(student_pks, "left"), owner.searchsorted(student_pks, "right"), strict=True
    )
    return [Trail(records[start:end], row_ids[start:end]) for start, end in bounds]


def _judged(trail: Trail, verdict: Verdict) -> Trail:
    kept = np.flatnonzero(~np.isin(trail.rows, verdict.outranked))
    records, rows = trail.records.take(kept), trail.rows[kept]
    if verdict.times:
        records["at"] = list(map(verdict.times.get, rows.tolist(), records["at"].tolist()))
        order = np.lexsort((rows, records["at"]))
        records, rows = records.take(order), rows[order]
    return Trail(records, rows)


def read_records(connection: Connection, rows: Collection[int]) -> dict[int, Record]:
    """The records at these rows of a trail."""
    query = CLAIMS.add_columns(evidence.c.course_pk)
    found = [
        row
        for some in chunks([int(row) for row in rows])
        for row in connection.execute(query.where(evidence.c.id.in_(some)))
    ]
    return dict(_counting(connection, load_compiled(connection, found[0].course_pk), found)) if found else {}


def list_evidence(
    connection: Connection, compiled: CompiledCourse, *, student_pk: int | None = None, page: Page
) -> EvidencePage:
    """The records that count, held ones included, in the order in which they were stored."""
    query = CLAIMS.where(IS_RECORD)
    if student_pk is None:
        query = query.where(_by_row(compiled.course.pk), visible(connection))
    else:
        family = connection.scalars(select(students.c.id).where(OF_OWNERS), {"owners": [student_pk]})
        query = query.where(evidence.c.student_pk.in_(family.all()))

    def records() -> Iterator[tuple[int, Record]]:
        part: Page | None = Page(page.limit + 1, page.after)
        while part:
            rows, cursor = read_page(connection, query, by=evidence.c.id, page=part)
            yield from _counting(connection, compiled, rows)
            part = Page(min(4 * part.limit, 5000), cursor) if cursor else None

    found = list(islice(records(), page.limit + 1))
    documents = [
        RecordDocument.from_record(record, held=compiled.holds(question=record.question, item=record.item))
        for _, record in found[: page.limit]
    ]
    return EvidencePage(evidence=documents, next=str(found[-2][0]) if len(found) > page.limit else None)


def _counting(
    connection: Connection, compiled: CompiledCourse, rows: Sequence[Any]
) -> Iterator[tuple[int, Record]]:
    """Those rows of CLAIMS that count, each as a record with its answer's time."""
    verdicts = load_verdicts(connection, compiled, {row.owner for row in rows}).values()
    outranked = {row for verdict in verdicts for row in verdict.outranked.tolist()}
    moved = {row: at for verdict in verdicts for row, at in verdict.times.items()}
    for claim in (to_claim(row) for row in rows if row.id not in outranked):
        yield claim.row, claim.record._replace(at=moved[claim.row]) if claim.row in moved else claim.record


def count_records(connection: Connection, course_pk: int, *only: ColumnElement[bool]) -> Counter[Target]:
    """How many records count on each question, mapped or not, and on each item. `only` picks some."""
    counted = (
        select(*evidence.c["question_pk", "item"], func.count().label("records"))
        .where(_by_row(course_pk), IS_RECORD, IN_FORCE, *only)
        .where(of_visible(connection, evidence.c.student_pk))
        .group_by(*evidence.c["question_pk", "item"])
        .subquery()
    )
    named = counted.outerjoin(questions, questions.c.id == counted.c.question_pk)
    query = select(questions.c.name, counted.c.item, counted.c.records).select_from(named)
    counts = Counter({(question, item): records for question, item, records in connection.execute(query)})
    everyone = select(students.c.id).where(students.c.course_pk == course_pk, students.c.primary_id.is_(None))
    student_pks = connection.scalars(everyone.where(visible(connection))).all()
    for verdict in load_verdicts(connection, load_compiled(connection, course_pk), student_pks).values():
        counts.subtract(verdict.outranked_on)
    return +counts


def count_by_question(connection: Connection, course_pk: int) -> dict[str, int]:
    return {
        question: count for (question, _), count in count_records(connection, course_pk).items() if question
    }


def count_by_item(connection: Connection, course_pk: int) -> dict[str, int]:
    """How many records name each item directly, whether or not the course still has it."""
    counts = count_records(connection, course_pk, evidence.c.item.is_not(None))
    return {item: count for (_, item), count in counts.items() if item}


def count_unmapped(connection: Connection, course_pk: int) -> Counter[Target]:
    """At least the questions that wait for a mapping. It is quicker than counting them all."""
    mapped = set(load_compiled(connection, course_pk).question_rows.values())
    every = connection.scalars(select(questions.c.id).where(questions.c.course_pk == course_pk))
    unmapped = [pk for pk in every if pk not in mapped]
    few = [evidence.c.question_pk.in_(unmapped)] if len(unmapped) <= _LISTED_QUESTIONS else []
    return count_records(connection, course_pk, *few)


def used_questions(connection: Connection, course_pk: int, *, after: int = 0) -> set[int]:
    """The `pk` of each question that any row of the log, or any row after `after`, refers to."""
    query = select(evidence.c.question_pk).where(_by_row(course_pk, after))
    return set(filter(None, connection.scalars(query.distinct())))


def newest_row(connection: Connection, course_pk: int) -> int:
    newest = select(evidence.c.id).where(_by_row(course_pk)).order_by(evidence.c.id.desc())
    return connection.scalar(newest.limit(1)) or 0


def has_more_rows(connection: Connection, course_pk: int, count: int) -> bool:
    return (
        connection.scalar(select(evidence.c.id).where(_by_row(course_pk)).offset(count).limit(1)) is not None
    )


def _by_row(course_pk: int, after: int = 0) -> ColumnElement[bool]:
    """A course's rows. Without the bound on the row, SQLite would take the index of times and then sort."""
    return (evidence.c.course_pk == course_pk) & (evidence.c.id > after)
