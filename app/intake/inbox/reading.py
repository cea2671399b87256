"""Reading a course's inbox."""

from collections import Counter
from typing import get_args

from sqlalchemy import Connection, select

from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.schemas import WaitingQuestion
from app.courses.tables import questions
from app.evidence.reading import count_by_question
from app.intake.inbox.schemas import Arrivals, Fate, Inbox, Rejection
from app.intake.inbox.tables import rejections, tallies
from app.kit import times
from app.students.tables import students

MAX_WAITING = 1000


def read_inbox(connection: Connection, course_pk: int) -> Inbox:
    counted = select(tallies).where(tallies.c.course_pk == course_pk)
    newest_first = counted.order_by(tallies.c.last_at.desc(), *tallies.primary_key)
    arrivals = [
        Arrivals(
            source=source,
            outcome=outcome,
            reason=reason or None,
            subject=subject or None,
            count=count,
            last_at=times.to_datetime(last_at),
        )
        for _, source, outcome, reason, subject, count, last_at in connection.execute(newest_first)
    ]
    totals: Counter[Fate] = Counter()
    for entry in arrivals:
        totals[entry.outcome] += entry.count
    waiting = waiting_questions(connection, load_compiled(connection, course_pk))
    return Inbox(
        totals={fate: totals[fate] for fate in get_args(Fate)},
        arrivals=arrivals,
        rejected=_rejections(connection, course_pk),
        waiting=waiting[:MAX_WAITING],
        waiting_count=len(waiting),
        held=sum(question.held for question in waiting),
    )


def waiting_questions(connection: Connection, compiled: CompiledCourse) -> list[WaitingQuestion]:
    """The unmapped questions, those with most records first. One that only groups others needs no mapping."""
    query = select(questions.c.name, questions.c.text, questions.c.parent)
    rows = connection.execute(query.where(questions.c.course_pk == compiled.course.pk)).all()
    unmapped = [row for row in rows if row.name not in compiled.questions]
    held = count_by_question(connection, compiled.course.pk) if unmapped else {}
    parents = {row.parent for row in rows}
    waiting = [
        WaitingQuestion(question=name, text=text, held=held.get(name, 0))
        for name, text, _ in unmapped
        if name in held or name not in parents
    ]
    return sorted(waiting, key=lambda entry: (-entry.held, entry.question))


def fed_by_xapi(connection: Connection, course_pk: int) -> bool:
    """Whether the course has stored any answer that came by xAPI."""
    stored = select(tallies.c.outcome).where(
        tallies.c.course_pk == course_pk,
        tallies.c.source == "xapi",
        tallies.c.outcome.in_(["accepted", "held"]),
    )
    return connection.execute(stored).first() is not None


def _rejections(connection: Connection, course_pk: int) -> list[Rejection]:
    query = select(rejections, students.c.name).outerjoin(students).where(rejections.c.course_pk == course_pk)
    return [
        Rejection(
            at=times.to_datetime(row.at),
            reason=row.reason,
            statement=row.statement,
            position=row.position,
            subject=row.subject or None,
            student=row.name,
        )
        for row in connection.execute(query.order_by(rejections.c.id.desc()))
    ]
