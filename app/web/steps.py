"""How far a course's set-up has come."""

from typing import NamedTuple

from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse
from app.evidence.reading import list_evidence
from app.intake.inbox.reading import waiting_questions
from app.kit.paging import Page
from app.students.directory import list_students


class Steps(NamedTuple):
    students: int
    has_evidence: bool
    waiting: int  # questions that have answers and no items


def read_steps(connection: Connection, compiled: CompiledCourse) -> Steps:
    return Steps(
        len(list_students(connection, compiled.course.pk)[0]),
        bool(list_evidence(connection, compiled, page=Page(limit=1)).evidence),
        sum(question.held > 0 for question in waiting_questions(connection, compiled)),
    )
