"""Correcting and voiding an answer, which outranks every source, and a feed's taking back of a statement."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, insert, select

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.tables import questions
from app.courses.versions import lock_course, reserve_times
from app.errors import Invalid, NotFound
from app.evidence.claims import (
    CORRECTION,
    FEED,
    MARKS,
    RECORD_KINDS,
    REPLACED,
    VOID,
    WITHDRAWAL,
    Claim,
    latest_mark,
)
from app.evidence.history import OF_OWNERS, claims_by_id, claims_by_student
from app.evidence.identity import group_by_answer
from app.evidence.log import append_claims
from app.evidence.precedence import counting_claim
from app.evidence.records import Record
from app.evidence.tables import amendments, evidence
from app.kit import times
from app.students.directory import find_students, student_rows
from app.students.tables import students


class Amendment(NamedTuple):
    """`at` and `by` are None for one that release 0.1.0 stored, and for a void that came from the LMS."""

    record_id: str
    kind: Literal["corrected", "voided"]
    before: Record
    after: Record | None
    at: int | None
    by: str | None


def correct_record(
    connection: Connection, caller: Caller, course_pk: int, record_id: str, record: Record
) -> Record:
    """Put `record` in the place of a stored one, which keeps its time unless `record` has one."""
    compiled = compiled_version(connection, lock_course(connection, course_pk))
    standing = _counting(connection, compiled, record_id)
    if record.id not in (None, record_id):
        raise Invalid(f"The record's `id` is {record.id!r}, but the path names {record_id!r}.")
    record = record._replace(item=record.item and compiled.renamed.get(record.item, record.item))
    if record.item is not None and record.item not in compiled.items:
        raise Invalid(f"The course has no item {record.item!r}.")
    before = standing.record
    # Whoever corrects a mark may not know of the attempt, and must not take the answer out of it.
    kept = {field: getattr(before, field) for field in ("at", "attempt", "points", "hints")}
    corrected = record._replace(id=before.id, **{f: v for f, v in kept.items() if getattr(record, f) is None})
    replaced = standing._replace(kind=REPLACED, import_id=None)
    _amend(
        connection,
        caller,
        compiled,
        replaced,
        Claim(corrected, kind=CORRECTION, at_sent=record.at is not None),
    )
    audit.record(connection, caller, "evidence.correct", course=compiled.course.id, detail="1 record")
    return corrected


def void_record(connection: Connection, caller: Caller, course_pk: int, record_id: str) -> None:
    compiled = compiled_version(connection, lock_course(connection, course_pk))
    standing = _counting(connection, compiled, record_id)
    _amend(connection, caller, compiled, standing._replace(kind=VOID, import_id=None))
    audit.record(connection, caller, "evidence.void", course=compiled.course.id, detail="1 records")


def withdraw_statements(connection: Connection, caller: Caller, course_pk: int, ids: Collection[str]) -> None:
    """Take back a feed's claims for good, those that have yet to arrive included."""
    course, (now,) = reserve_times(connection, course_pk, count=1)
    known = claims_by_id(connection, course_pk, ids)
    fresh = [i for i in dict.fromkeys(ids) if all(claim.kind != WITHDRAWAL for claim in known.get(i, ()))]
    if not fresh:
        return
    marks = filter(None, (latest_mark(known.get(record_id, ())) for record_id in fresh))
    withdrawals = [Claim(mark.record, FEED, WITHDRAWAL, at_sent=False) for mark in marks]
    contested = {claim.record.student for claim in withdrawals}
    append_claims(connection, compiled_version(connection, course), withdrawals, contested=contested)
    early = {"course_pk": course_pk, "source": FEED, "kind": WITHDRAWAL, "at": now, "at_sent": False}
    if awaited := [early | {"record_id": record_id} for record_id in fresh if record_id not in known]:
        connection.execute(insert(evidence), awaited)
    audit.record(connection, caller, "evidence.void", course=course.id, detail=f"{len(fresh)} records")


def read_amendments(connection: Connection, student_pk: int) -> list[Amendment]:
    """The corrections and voids of a student's records, oldest first."""
    ((_, claims),) = claims_by_student(connection, [student_pk])
    query = select(amendments).join(students).where(OF_OWNERS)
    made = {row.row: (row.at, row.key_name) for row in connection.execute(query, {"owners": [student_pk]})}
    found: dict[int, Amendment] = {}
    latest: dict[str, Claim] = {}
    for claim in claims:
        record_id = claim.record.id or ""
        before, when = latest.get(record_id), made.get(claim.row, (None, None))
        if claim.kind == REPLACED:  # Unless its correction follows, the record went to another student.
            found[claim.row] = Amendment(record_id, "corrected", claim.record, None, *when)
        elif claim.kind == CORRECTION and before and before.kind == REPLACED:
            found[before.row] = found[before.row]._replace(after=claim.record)
        elif claim.kind == CORRECTION and before:
            found[claim.row] = Amendment(record_id, "corrected", before.record, claim.record, *when)
        elif claim.kind in (VOID, WITHDRAWAL):
            is_copy = bool(claim.record.question or claim.record.item)
            if voided := claim if is_copy else before:
                found[claim.row] = Amendment(record_id, "voided", voided.record, None, *when)
        if claim.kind in (*RECORD_KINDS, REPLACED):
            latest[record_id] = claim
    return list(found.values())


def _counting(connection: Connection, compiled: CompiledCourse, record_id: str) -> Claim:
    """What counts for the answer that has a claim with this id."""
    same_id = claims_by_id(connection, compiled.course.pk, [record_id]).get(record_id, [])
    # A correction may have moved the record to another student.
    records = [claim for claim in same_id if claim.kind == CORRECTION] or [
        c for c in same_id if c.kind in MARKS
    ]
    holders = find_students(connection, compiled.course.pk, [claim.record.student for claim in records[-1:]])
    for _, claims in claims_by_student(connection, [student.pk for student in holders.values()]):
        for answer in group_by_answer(claims, compiled.questions):
            is_named = any(claim.record.id == record_id for claim in answer)
            if is_named and (standing := counting_claim(answer, compiled.questions)):
                return standing
    raise NotFound(f"This course has no record {record_id!r} in force.")


def _amend(connection: Connection, caller: Caller, compiled: CompiledCourse, *claims: Claim) -> None:
    course_pk, name = compiled.course.pk, claims[0].record.student
    append_claims(connection, compiled, claims, contested={claim.record.student for claim in claims})
    student_pk = student_rows(connection, course_pk, [name])[name]
    own = (evidence.c.student_pk == student_pk) & (evidence.c.kind == claims[0].kind)
    row = connection.scalar(
        select(func.max(evidence.c.id)).where(own, evidence.c.record_id == claims[0].record.id)
    )
    connection.execute(
        insert(amendments), {"student_pk": student_pk, "row": row, "at": times.now(), "key_name": caller.name}
    )


def statements_on(connection: Connection, course_pk: int, names: Collection[str], *, since: int) -> list[str]:
    """The ids of a feed's claims on these questions, from a time on."""
    named = select(questions.c.id).where(questions.c.course_pk == course_pk, questions.c.name.in_(names))
    if not (question_pks := connection.scalars(named).all()):
        return []
    query = select(evidence.c.record_id).where(evidence.c.course_pk == course_pk, evidence.c.at >= since)
    return list(
        connection.scalars(query.where(evidence.c.source == FEED, evidence.c.question_pk.in_(question_pks)))
    )
