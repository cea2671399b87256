"""Reading a course's inbox."""

from collections import Counter
from collections.abc import Callable
from typing import get_args

from sqlalchemy import Connection, select

from app.access.limits import limit_of
from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.schemas import WaitingQuestion
from app.courses.tables import questions
from app.evidence.reading import count_records, count_unmapped
from app.evidence.verdicts import Target
from app.intake.inbox.schemas import Arrivals, Fate, Inbox, Rejection
from app.intake.inbox.tables import rejections, tallies
from app.kit import times
from app.students.limits import visible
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
        # The tallies are of the whole course, and cannot be cut to sections.
        if limit_of(connection) is None
    ]
    totals: Counter[Fate] = Counter()
    for entry in arrivals:
        totals[entry.outcome] += entry.count
    compiled = load_compiled(connection, course_pk)
    counts = count_records(connection, course_pk)
    waiting = _waiting(connection, compiled, lambda: counts)
    return Inbox(
        totals={fate: totals[fate] for fate in get_args(Fate)},
        arrivals=arrivals,
        rejected=_rejections(connection, course_pk),
        waiting=waiting[:MAX_WAITING],
        waiting_count=len(waiting),
        counting=sum(
            n for (question, item), n in counts.items() if not compiled.holds(question=question, item=item)
        ),
        held=sum(question.held for question in waiting),
    )


def waiting_questions(connection: Connection, compiled: CompiledCourse) -> list[WaitingQuestion]:
    """The unmapped questions, those with most records first. One that only groups others needs no mapping."""
    return _waiting(connection, compiled, lambda: count_unmapped(connection, compiled.course.pk))


def _waiting(
    connection: Connection, compiled: CompiledCourse, count: Callable[[], Counter[Target]]
) -> list[WaitingQuestion]:
    query = select(questions.c.name, questions.c.text, questions.c.parent)
    rows = connection.execute(query.where(questions.c.course_pk == compiled.course.pk)).all()
    unmapped = [row for row in rows if row.name not in compiled.questions]
    held = {question: records for (question, _), records in count().items()} if unmapped else {}
    parents = {row.parent for row in rows}
    waiting = [
        WaitingQuestion(question=name, text=text, held=held.get(name, 0))
        for name, text, _ in unmapped
        if name in held or name not in parents
    ]
    return sorted(waiting, key=lambda entry: (-entry.held, entry.question))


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
        for row in connection.execute(query.where(visible(connection)).order_by(rejections.c.id.desc()))
    ]
