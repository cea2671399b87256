"""Turning statements into evidence, voids and inbox entries."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from sqlalchemy import Connection

from app.access.callers import Caller
from app.courses.versions import lock_course
from app.evidence.amendments import withdraw_statements
from app.evidence.claims import FEED
from app.evidence.log import Outcome, Submission, add_evidence
from app.evidence.records import Record, fault_in
from app.formats.xapi import TOTAL, Answered, Statement, Unused, Void
from app.intake.inbox.log import Kind, Rejected, count_arrivals, list_rejected
from app.intake.xapi.containers import describe_structure
from app.intake.xapi.routing import Delivery, Place, route
from app.kit import times
from app.kit.fields import is_id

CONFLICT = "This id belongs to a statement with other content, which stays as it is."

_KINDS = {
    Outcome.ACCEPTED: Kind("accepted"),
    Outcome.HELD: Kind("held", "The question was not mapped to items yet."),
    Outcome.DUPLICATE: Kind("duplicate", "Sent before, or voided."),
    Outcome.RETIMED: Kind("duplicate", "Sent before, or voided."),
    Outcome.OVERRULED: Kind("duplicate", "A file, a sync or a teacher gave another mark, which stands."),
    Outcome.REGRADED: Kind("regraded", "A known answer came again with a new mark."),
    Outcome.ERASED: Kind("ignored", "The student was erased from this course."),
}
_COPIED = (
    "This question id came under two parents, as when H5P content is copied. If they are two questions, "
    "their answers are mixed: make the second one anew."
)


def receive(connection: Connection, caller: Caller, batches: Sequence[Sequence[Statement]]) -> list[bool]:
    """Store one key's batches, where a bad statement costs no other. Tells which hold a conflicting id."""
    placed = [
        (Place(number, position), statement)
        for number, batch in enumerate(batches)
        for position, statement in enumerate(batch)
    ]
    deliveries = route(connection, caller, placed)
    conflicting: set[int] = set()
    for course_pk in sorted(deliveries):  # Every writer locks courses in this order, so none can deadlock.
        conflicting |= deliver(connection, caller, course_pk, deliveries[course_pk])
    return [number in conflicting for number in range(len(batches))]


def deliver(connection: Connection, caller: Caller, course_pk: int, delivery: Delivery) -> set[int]:
    lock_course(connection, course_pk)
    answers: list[tuple[Place, Answered]] = []
    unused: list[tuple[Place, Unused]] = []
    voids: list[str] = []
    for place, statement in delivery:
        if isinstance(statement, Void):
            voids.append(statement.target)
        elif isinstance(statement, Unused):
            unused.append((place, statement))
        elif fault := fault_in(_record(statement)):
            unused.append((place, _rejected(statement, f"The answer cannot be stored: {fault}.")))
        else:
            answers.append((place, statement))

    counts = Counter({Kind("void"): len(voids)})
    containers, copied = describe_structure(connection, caller, course_pk, [answer for _, answer in answers])
    unused += [(place, _total(answer)) for place, answer in answers if answer.question in containers]
    # An id that we derived stands for one answer in one attempt, so another mark under it is a regrade.
    named, derived = (
        [
            (place, answer)
            for place, answer in answers
            if answer.id_sent is id_sent and answer.question not in containers
        ]
        for id_sent in (True, False)
    )
    outcomes = _store(connection, caller, course_pk, named, "keep") + _store(
        connection, caller, course_pk, derived, "replace"
    )
    for (place, answer), outcome in zip(named + derived, outcomes, strict=True):
        if outcome is Outcome.CONFLICT:
            unused.append((place, _rejected(answer, CONFLICT)))
        elif answer.question in copied:
            counts[Kind(_KINDS[outcome].outcome, _COPIED, answer.question)] += 1
        else:
            counts[_KINDS[outcome]] += 1
    if voids:
        withdraw_statements(connection, caller, course_pk, voids)

    counts.update(Kind("rejected" if u.rejected else "ignored", u.reason, u.subject or "") for _, u in unused)
    count_arrivals(connection, course_pk, source="xapi", counts=counts)
    faulty = sorted((place, entry) for place, entry in unused if entry.rejected)
    rejected = [Rejected(u.reason, u.id, place.position, u.subject or "", u.student) for place, u in faulty]
    list_rejected(connection, course_pk, rejected)
    return {place.batch for place, entry in faulty if entry.reason == CONFLICT}


def _store(
    connection: Connection,
    caller: Caller,
    course_pk: int,
    answers: Sequence[tuple[Place, Answered]],
    on_conflict: Literal["keep", "replace"],
) -> list[Outcome]:
    records = [_record(answer) for _, answer in answers]
    return (
        add_evidence(connection, Submission(caller, course_pk, records, on_conflict, FEED)) if records else []
    )


def _total(answer: Answered) -> Unused:
    return Unused(answer.id, answer.course, TOTAL, False, answer.question)


def _record(answer: Answered) -> Record:
    at = None if answer.at is None else times.to_microseconds(answer.at)
    attempt = answer.attempt if answer.attempt and is_id(answer.attempt) else None
    return Record(
        answer.student,
        answer.question,
        score=answer.score,
        at=at,
        id=answer.id,
        attempt=attempt,
        points=answer.points,
    )


def _rejected(answer: Answered, reason: str) -> Unused:
    return Unused(answer.id, answer.course, reason, True, answer.question, answer.student)
