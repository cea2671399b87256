"""A student's records as a teacher sees them, and a teacher's own ratings."""

import uuid
from typing import NamedTuple

from sqlalchemy import Connection

from app.access.callers import Caller
from app.courses.compiled import load_compiled
from app.evidence.amendments import read_amendments
from app.evidence.log import Submission, add_evidence
from app.evidence.reading import read_records
from app.evidence.records import Record
from app.evidence.schemas import RecordDocument
from app.students.directory import find_student
from app.tutoring.views import StudentView, find_item


class Change(NamedTuple):
    before: RecordDocument
    after: RecordDocument | None
    kind: str
    at: int | None
    by: str | None


def latest_records(connection: Connection, view: StudentView, *, most: int) -> list[RecordDocument]:
    rows = view.trail.rows[::-1][:most].tolist()
    return [
        RecordDocument.from_record(
            record, held=view.compiled.holds(question=record.question, item=record.item)
        )
        for record in filter(None, map(read_records(connection, rows).get, rows))
    ]


def changes(connection: Connection, view: StudentView, *, item: str | None = None) -> list[Change]:
    """The corrections and voids of a student's records, or of those on one item, newest first."""
    return [
        Change(RecordDocument.from_record(before), after and RecordDocument.from_record(after), kind, at, by)
        for _, kind, before, after, at, by in reversed(read_amendments(connection, view.student.pk))
        if item is None or item in (before.item, *view.compiled.questions.get(before.question or "", ()))
    ]


def rate(connection: Connection, caller: Caller, course_pk: int, rating: Record, *, form: str | None) -> None:
    """`form` is a random id of the form, so that sending it again after a lost reply adds nothing.

    Unlike posted evidence, a rating makes no student: an old page must not bring an erased one back.
    """
    if form is not None:
        rating = rating._replace(id=f"rating-{uuid.uuid5(uuid.NAMESPACE_OID, repr((form, rating))).hex}")
    find_student(connection, course_pk, rating.student)
    find_item(load_compiled(connection, course_pk), rating.item or "")
    add_evidence(connection, Submission(caller, course_pk, [rating]))
