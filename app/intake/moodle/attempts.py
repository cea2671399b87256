"""Storing a quiz's attempts as the sync's claims, and remembering which version of each is stored."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, tuple_

from app.access.callers import Caller
from app.errors import Invalid
from app.evidence.precedence import Outcome
from app.evidence.records import Record, fault_in
from app.evidence.syncing import sync_attempts
from app.formats.moodle_review import Answer
from app.intake.lms.class_list import student_id
from app.intake.lms.tables import lms_students
from app.intake.moodle.client import Attempt, Quiz
from app.intake.moodle.questions import QuizQuestions
from app.intake.moodle.tables import moodle_attempts
from app.kit import times
from app.kit.db.database import chunks

_KEY = tuple_(moodle_attempts.c.student_pk, moodle_attempts.c.quiz, moodle_attempts.c.attempt)


class Change(NamedTuple):
    user: int
    attempt: int
    stamp: str | None = None
    finished_at: int = 0
    answers: Sequence[Answer] | None = None  # None if the attempt was deleted


def stamp_of(attempt: Attempt) -> str:
    return f"{attempt.timemodified} {attempt.sumgrades}"


def stored_stamps(
    connection: Connection, quiz: Quiz, student_pks: Collection[int]
) -> dict[int, dict[int, str | None]]:
    """By student, then by attempt."""
    found: dict[int, dict[int, str | None]] = {pk: {} for pk in student_pks}
    query = select(*moodle_attempts.c["student_pk", "attempt", "stamp"]).where(
        moodle_attempts.c.quiz == quiz.id
    )
    for some in chunks(list(found)):
        for pk, attempt, stamp in connection.execute(query.where(moodle_attempts.c.student_pk.in_(some))):
            found[pk][attempt] = stamp
    return found


def store_changes(
    connection: Connection,
    caller: Caller,
    course_pk: int,
    changes: Sequence[Change],
    *,
    site: str,
    quiz: Quiz,
    label: str,
    pks: Mapping[str, int],
) -> Counter[str]:
    """The course must be locked."""
    # A student may have been erased since the class list was stored.
    wanted = lms_students.c.student_pk.in_([pks[str(change.user)] for change in changes])
    present = set(connection.scalars(select(lms_students.c.student_pk).where(wanted)))
    keyed = {(pks[str(c.user)], quiz.id, c.attempt): c for c in changes if pks[str(c.user)] in present}
    removed = delete(moodle_attempts).where(_KEY.in_(list(keyed)))
    earlier: dict[int, Sequence[str | None]] = dict(
        connection.execute(removed.returning(*moodle_attempts.c["attempt", "questions"])).all()
    )
    questions = QuizQuestions(connection, course_pk, site=site, quiz=quiz.id, label=label)
    counts: Counter[str] = Counter()
    claims, rows = {}, []
    for (pk, _, _), change in keyed.items():
        before = earlier.get(change.attempt, [])
        answers = change.answers or ()
        before = before if len(before) == len(answers) else [None] * len(answers)
        names = [questions.name(answer, earlier=name) for answer, name in zip(answers, before, strict=True)]
        # The address by which Moodle's xAPI feed names the attempt.
        attempt = f"{site}/mod/quiz/attempt.php?attempt={change.attempt}&cmid={quiz.coursemodule}"
        claims[student_id(site, change.user), attempt] = _records(site, change, attempt, names)
        if change.answers is None:
            counts["attempts_deleted"] += 1
            continue
        counts["attempts_added"] += change.attempt not in earlier
        row = {"student_pk": pk, "quiz": quiz.id, "attempt": change.attempt}
        rows.append(row | {"stamp": change.stamp, "questions": names})
    questions.save()
    if rows:
        connection.execute(insert(moodle_attempts), rows)
    counts["questions_added"] = questions.added
    outcomes = sync_attempts(connection, caller, course_pk, claims)
    counts["marks_added"] = outcomes[Outcome.ACCEPTED] + outcomes[Outcome.HELD]
    counts["marks_changed"] = outcomes[Outcome.REGRADED]
    return counts


def _records(site: str, change: Change, attempt: str, names: list[str]) -> list[Record]:
    prefix = f"moodle-{hashlib.sha256(site.encode()).hexdigest()[:8]}-{change.attempt}"
    records = [
        Record(
            student_id(site, change.user),
            question=name,
            score=answer.score,
            at=change.finished_at * times.SECOND,
            id=f"{prefix}-{answer.position}",
            attempt=attempt,
            points=answer.points,
        )
        for answer, name in zip(change.answers or (), names, strict=True)
        if answer.score is not None
    ]
    if fault := next(filter(None, map(fault_in, records)), None):
        raise Invalid(f"Moodle's attempt {change.attempt} cannot be stored: {fault}.")
    return records
