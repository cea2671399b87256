"""Statements for a course that is tied to no LMS course, from a site that may have many.

The course follows the first LMS course that it meets alone. Answers from any other wait, unseen by its
teachers, until an admin ties that LMS course to a course or discards them.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.courses.external_ids import read_ties
from app.courses.versions import lock_course
from app.evidence.claims import Claim
from app.evidence.feed import take_back_feed
from app.evidence.reading import newest_row
from app.formats.xapi import Answered, Statement, Unused, Void
from app.intake.xapi.tables import met_lms_courses, waiting_answers
from app.kit import times
from app.kit.db.database import chunks
from app.kit.fields import is_id
from app.students.erased import erased_ids

FOLLOWED, WAITING, DISCARDED = "followed", "waiting", "discarded"
_WAITS = "From another LMS course than this one's. It is kept until an admin says where it belongs."
_ELSEWHERE = "From another LMS course than this one's."
_STATES = select(met_lms_courses.c.lms_course, met_lms_courses.c.state).where(
    met_lms_courses.c.course_pk == bindparam("course")
)


def hold_back_others(
    connection: Connection, course_pk: int, statements: Sequence[Statement]
) -> list[Statement]:
    """The statements, with each from an LMS course other than the followed one replaced by a bare note."""
    named = {s.course for s in statements if isinstance(s, Answered) and s.course and is_id(s.course)}
    states = _meet(connection, course_pk, named) if any(s.course for s in statements) else {}
    answers = [s for s in statements if isinstance(s, Answered) and states.get(s.course or "") == WAITING]
    keep_waiting(connection, course_pk, answers)
    for some in chunks([s.target for s in statements if isinstance(s, Void)]):
        voided = (waiting_answers.c.course_pk == course_pk) & waiting_answers.c.statement.in_(some)
        connection.execute(delete(waiting_answers).where(voided))

    def shown(statement: Statement) -> Statement:
        state = states.get(statement.course or "")
        if statement.course is None or state == FOLLOWED or isinstance(statement, Void):
            return statement
        if isinstance(statement, Unused) and not states:
            return statement._replace(student=None)
        reason = _WAITS if state == WAITING and isinstance(statement, Answered) else _ELSEWHERE
        return Unused(statement.id, None, reason, rejected=False, subject=statement.course)

    return list(map(shown, statements))


def keep_waiting(connection: Connection, course_pk: int, answers: Sequence[Answered]) -> None:
    erased = erased_ids(connection, course_pk, {answer.student for answer in answers})
    rows = [
        {"lms_course": one.course, "statement": one.id, "student": one.student, "answer": one._asdict()}
        for one in answers
        if is_id(one.student) and one.student not in erased
    ]
    if rows:
        connection.execute(insert(waiting_answers).values(course_pk=course_pk), rows)


def to_answer(stored: dict[str, Any]) -> Answered:
    return Answered(**stored)._replace(at=stored["at"] and datetime.fromisoformat(stored["at"]))


def read_waiting(connection: Connection, students: Collection[str]) -> list[Answered]:
    query = select(waiting_answers.c.answer).where(waiting_answers.c.student.in_(students))
    return list(map(to_answer, connection.scalars(query.order_by(waiting_answers.c.id))))


def forget_waiting(
    connection: Connection, students: Collection[str], *, course_pk: int | None = None
) -> bool:
    """Delete these students' waiting answers, in one course or in all. Tells whether there were any."""
    statement = delete(waiting_answers).where(waiting_answers.c.student.in_(students))
    if course_pk is not None:
        statement = statement.where(waiting_answers.c.course_pk == course_pk)
    return bool(connection.execute(statement).rowcount)


def _meet(connection: Connection, course_pk: int, named: set[str]) -> dict[str, str]:
    """The state of every LMS course that the course has met, the `named` ones included."""
    states: dict[str, str] = dict(connection.execute(_STATES, {"course": course_pk}).all())
    if named - states.keys():
        lock_course(connection, course_pk)
        states = dict(connection.execute(_STATES, {"course": course_pk}).all())
        # Of two that come together, either could be the right one.
        state = FOLLOWED if len(named) == 1 and not states else WAITING
        shared = {"course_pk": course_pk, "state": state, "since_row": newest_row(connection, course_pk)}
        for lms_course in named - states.keys():
            connection.execute(insert(met_lms_courses), shared | {"lms_course": lms_course})
            states[lms_course] = state
    return states


def stop_following(connection: Connection, course_pk: int) -> None:
    """For a course that has been tied. If a waiting LMS course was chosen instead, the followed one waits."""
    lock_course(connection, course_pk)
    own, ties = met_lms_courses.c.course_pk == course_pk, set(read_ties(connection, course_pk))
    met = connection.execute(select(met_lms_courses).where(own)).all()
    for row in met:
        if row.state == FOLLOWED and ties:
            if row.lms_course not in ties and any(other.lms_course in ties for other in met):
                taken = take_back_feed(connection, course_pk, after=row.since_row)
                keep_waiting(connection, course_pk, [_as_answer(claim, row.lms_course) for claim in taken])
            followed = own & (met_lms_courses.c.state == FOLLOWED)
            connection.execute(update(met_lms_courses).where(followed).values(state=WAITING))


def _as_answer(claim: Claim, lms_course: str) -> Answered:
    sent = claim.record
    assert sent.id and sent.question and sent.score is not None
    at = times.to_datetime(claim.at)
    return Answered(
        sent.id,
        lms_course,
        sent.student,
        sent.question,
        sent.score,
        at,
        None,
        None,
        False,
        sent.attempt,
        sent.points,
    )
