"""A teacher's own part in a student's evidence."""

from sqlalchemy import Connection

from app.access.callers import Caller
from app.courses.compiled import load_compiled
from app.evidence.log import Submission, add_evidence
from app.evidence.records import Record
from app.students.directory import find_student
from app.tutoring.views import find_item


def rate(connection: Connection, caller: Caller, course_pk: int, rating: Record) -> None:
    """Unlike posted evidence, a rating makes no student: an old page must not bring an erased one back."""
    find_student(connection, course_pk, rating.student)
    find_item(load_compiled(connection, course_pk), rating.item or "")
    add_evidence(connection, Submission(caller, course_pk, [rating]))
