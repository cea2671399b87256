"""Turning statements into evidence, voids and inbox entries."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection

from app.access.callers import Caller
from app.courses.questions import Description, describe_questions
from app.courses.versions import lock_course
from app.evidence.log import Outcome, Submission, add_evidence, void_records
from app.evidence.records import Record, fault_in
from app.formats.xapi import Answered, Statement, Unused, Void
from app.intake.inbox.log import Kind, Rejected, count_arrivals, list_rejected
from app.intake.xapi.routing import Delivery, Place, route
from app.kit import times
from app.kit.fields import is_id

CONFLICT = "This id belongs to a statement with other content, which stays as it is."

_KINDS = {
    Outcome.ACCEPTED: Kind("accepted"),
    Outcome.HELD: Kind("held", "The question was not mapped to items yet."),
    Outcome.DUPLICATE: Kind("duplicate", "Sent before, or voided."),
    Outcome.OUTDATED: Kind("duplicate", "Sent before, or voided."),
    Outcome.REGRADED: Kind("regraded", "A known answer came again with a new mark."),
}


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
        conflicting |= _deliver(connection, caller, course_pk, deliveries[course_pk])
    return [number in conflicting for number in range(len(batches))]


def _deliver(connection: Connection, caller: Caller, course_pk: int, delivery: Delivery) -> set[int]:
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
    outcomes = _store(connection, caller, course_pk, [answer for _, answer in answers]) if answers else []
    for (place, answer), outcome in zip(answers, outcomes, strict=True):
        if outcome is Outcome.CONFLICT:
            unused.append((place, _rejected(answer, CONFLICT)))
        else:
            counts[_KINDS[outcome]] += 1
    if voids:
        void_records(connection, caller, course_pk, voids)

    counts.update(Kind("rejected" if u.rejected else "ignored", u.reason, u.subject or "") for _, u in unused)
    count_arrivals(connection, course_pk, source="xapi", counts=counts)
    faulty = sorted((place, entry) for place, entry in unused if entry.rejected)
    rejected = [Rejected(u.reason, u.id, place.position, u.subject or "", u.student) for place, u in faulty]
    list_rejected(connection, course_pk, rejected)
    return {place.batch for place, entry in faulty if entry.reason == CONFLICT}


def _store(connection: Connection, caller: Caller, course_pk: int, answers: list[Answered]) -> list[Outcome]:
    # Parents come first: a mapping on one decides whether its parts are held.
    descriptions = {
        answer.parent: Description() for answer in answers if answer.parent and is_id(answer.parent)
    }
    for answer in answers:
        descriptions[answer.question] = Description(
            answer.text, answer.parent if answer.parent in descriptions else None
        )
    describe_questions(connection, course_pk, descriptions)

    outcomes = add_evidence(connection, Submission(caller, course_pk, list(map(_record, answers)), "keep"))
    # An id that we derived stands for one answer in one attempt, so another mark under it is a regrade.
    # It goes without its time, which leaves alone a time that a teacher has corrected.
    places = [
        p for p, outcome in enumerate(outcomes) if outcome is Outcome.CONFLICT and not answers[p].id_sent
    ]
    if places:
        regrades = [_record(answers[place])._replace(at=None) for place in places]
        stored = add_evidence(connection, Submission(caller, course_pk, regrades, "replace"))
        for place, outcome in zip(places, stored, strict=True):
            outcomes[place] = outcome
    return outcomes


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
