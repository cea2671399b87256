"""Writing to the evidence log. Every way in ends in `add_evidence`."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from enum import Enum
from itertools import count, groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, exists, insert, select

from app.access import audit
from app.access.callers import COMMAND_LINE, Caller
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.questions import question_rows
from app.courses.versions import lock_course, reserve_times
from app.errors import Conflict, Invalid, NotFound, Problem
from app.evidence.history import LogRow, is_voided, read_history, regrade, same_answer, was_sent
from app.evidence.records import Record
from app.evidence.tables import CORRECTION, ORIGINAL, VOID, evidence, in_course
from app.kit import times
from app.kit.db.bulk import insert_rows, json_text
from app.students.directory import revise, student_rows

_COLUMNS = list(evidence.c)[1:]
_COURSE = attrgetter("course_pk")
History = dict[str, list[LogRow]]


class Outcome(Enum):
    ACCEPTED = "accepted"
    HELD = "held"
    DUPLICATE = "duplicate"  # sent before, or voided
    REGRADED = "regraded"
    RETIMED = "retimed"
    OUTDATED = "outdated"  # a mark that a later one has replaced
    CONFLICT = "conflict"


class Submission(NamedTuple):
    """Records that `fault_in` has passed, to be stored all or not at all.

    `on_conflict` says what a known id with other content does: refuse the whole submission, keep the
    stored record, or replace it as a regrade does.
    """

    caller: Caller
    course_pk: int
    records: Sequence[Record]
    on_conflict: Literal["refuse", "keep", "replace"] = "refuse"
    import_id: int | None = None


def add_evidence(connection: Connection, submission: Submission) -> list[Outcome]:
    """Store a submission, and tell what became of each record."""
    (answer,) = add_evidence_together(connection, [submission])
    if isinstance(answer, Problem):
        raise answer
    return answer


def add_evidence_together(
    connection: Connection, submissions: Sequence[Submission]
) -> list[list[Outcome] | Problem]:
    """Store submissions as if one after another, with one set of statements for each course."""
    replies = {
        course_pk: iter(_add_to_course(connection, course_pk, list(group)))
        # Every server locks courses in this order, so none can deadlock.
        for course_pk, group in groupby(sorted(submissions, key=_COURSE), key=_COURSE)
    }
    return [next(replies[submission.course_pk]) for submission in submissions]


def as_if_new(compiled: CompiledCourse, records: Sequence[Record]) -> list[Record]:
    """The records as an empty course would store them: each once, with its time and id."""
    rows = _plan(Submission(COMMAND_LINE, compiled.course.pk, records), compiled, {}, count(times.now()))[1]
    return [row.record for row in rows]


def preview_evidence(
    connection: Connection, compiled: CompiledCourse, submission: Submission
) -> list[Outcome]:
    """What `add_evidence` would make of each record. It only reads."""
    known = read_history(connection, submission.course_pk, {r.id for r in submission.records if r.id})
    return _plan(submission, compiled, known, iter(range(len(submission.records))))[0]


def correct_record(
    connection: Connection, caller: Caller, course_pk: int, record_id: str, record: Record
) -> Record:
    """Put `record` in the place of a stored one, which keeps its time unless `record` has one."""
    compiled = compiled_version(connection, lock_course(connection, course_pk))
    current = _in_force(connection, course_pk, record_id)
    if record.id not in (None, record_id):
        raise Invalid(f"The record's `id` is {record.id!r}, but the path names {record_id!r}.")
    if record.item is not None and record.item not in compiled.items:
        raise Invalid(f"The course has no item {record.item!r}.")
    corrected = record._replace(id=record_id, at=current.at if record.at is None else record.at)
    entry = LogRow(corrected, CORRECTION, record.at is not None, None)
    _append(connection, compiled, [entry], revised={current.student, corrected.student})
    audit.record(connection, caller, "evidence.correct", course=compiled.course.id, detail="1 record")
    return corrected


def void_record(connection: Connection, caller: Caller, course_pk: int, record_id: str) -> None:
    lock_course(connection, course_pk)
    _in_force(connection, course_pk, record_id)
    void_records(connection, caller, course_pk, [record_id])


def void_records(connection: Connection, caller: Caller, course_pk: int, ids: Collection[str]) -> None:
    """Void records for good, those that have yet to arrive included."""
    course, (now,) = reserve_times(connection, course_pk, count=1)
    known = read_history(connection, course_pk, ids)
    fresh = [record_id for record_id in dict.fromkeys(ids) if not is_voided(known.get(record_id, ()))]
    if not fresh:
        return
    owners = {record_id: known[record_id][-1].record.student for record_id in fresh if record_id in known}
    rows = student_rows(connection, course_pk, set(owners.values()))
    void = {"course_pk": course_pk, "kind": VOID, "at": now, "at_sent": False}
    connection.execute(
        insert(evidence), [void | {"record_id": i, "student_pk": rows.get(owners.get(i, ""))} for i in fresh]
    )
    revise(connection, rows.values())
    audit.record(connection, caller, "evidence.void", course=course.id, detail=f"{len(fresh)} records")


def remove_import(connection: Connection, caller: Caller, course_pk: int, import_id: int) -> int:
    """Delete what an import stored, so that the marks it regraded stand again. Gives the count of rows."""
    course = lock_course(connection, course_pk)
    own = in_course(course_pk) & (evidence.c.import_id == import_id)
    other = evidence.alias()
    same_id = (other.c.course_pk == course_pk) & (other.c.record_id == evidence.c.record_id)
    theirs = in_course(course_pk) & evidence.c.record_id.in_(
        select(other.c.record_id).where(other.c.import_id == import_id)
    )
    touched = connection.scalars(select(evidence.c.student_pk).where(theirs).distinct()).all()
    # A teacher's correction goes with the record it corrected, unless another source also brought that.
    brought = (other.c.import_id != import_id) | (other.c.import_id.is_(None) & (other.c.kind == ORIGINAL))
    orphan = (
        evidence.c.import_id.is_(None) & (evidence.c.kind == CORRECTION) & ~exists().where(same_id, brought)
    )
    connection.execute(delete(evidence).where(theirs, orphan))
    removed = connection.execute(delete(evidence).where(own)).rowcount
    revise(connection, [row for row in touched if row is not None])
    audit.record(connection, caller, "evidence.undo_import", course=course.id, detail=f"{removed} records")
    return removed


def _add_to_course(
    connection: Connection, course_pk: int, submissions: Sequence[Submission]
) -> list[list[Outcome] | Problem]:
    try:
        course, receipts = reserve_times(
            connection, course_pk, count=sum(len(s.records) for s in submissions)
        )
    except NotFound as deleted:
        return [deleted] * len(submissions)
    compiled = compiled_version(connection, course)
    known = read_history(connection, course_pk, {r.id for s in submissions for r in s.records if r.id})
    clock = iter(receipts)
    answers: list[list[Outcome] | Problem] = []
    new: list[LogRow] = []
    revised: set[str] = set()
    added: Counter[Caller] = Counter()
    for submission in submissions:
        try:
            outcomes, history, grown = _plan(submission, compiled, known, clock)
        except Problem as refusal:
            answers.append(refusal)
            continue
        answers.append(outcomes)
        known.update(grown)
        new.extend(history)
        added[submission.caller] += len(history)
        if submission.on_conflict == "replace":
            regraded = (all_ for all_ in grown.values() if all_[-1].kind == CORRECTION)
            revised.update(entry.record.student for all_ in regraded for entry in all_)
    _append(connection, compiled, new, revised=revised)
    for caller, total in (+added).items():
        audit.record(connection, caller, "evidence.add", course=course.id, detail=f"{total} records")
    return answers


def _plan(
    submission: Submission, compiled: CompiledCourse, known: History, clock: Iterator[int]
) -> tuple[list[Outcome], list[LogRow], History]:
    """Each record's outcome, the rows to append, and the whole history of the ids that they add to."""
    outcomes: list[Outcome] = []
    new: list[LogRow] = []
    grown: History = {}
    for index, record in enumerate(submission.records):
        received = next(clock)
        history = (grown.get(record.id) or known.get(record.id) or []) if record.id else []
        if history and any(entry.kind != VOID for entry in history):
            outcome, revision = _meet_again(record, history, submission, index)
            if revision is None:
                outcomes.append(outcome)
                continue
            entry = LogRow(revision, CORRECTION, record.at is not None, submission.import_id)
        else:
            held = compiled.holds(question=record.question, item=record.item)
            if held and record.item is not None:
                raise Invalid(f"evidence[{index}]: the course has no item {record.item!r}.")
            outcome = Outcome.DUPLICATE if history else Outcome.HELD if held else Outcome.ACCEPTED
            at = received if record.at is None else record.at
            # The course's clock never repeats, so it also gives ids that are unique and sort by arrival.
            stored = Record(*record[:6], at, record.id or f"mm-{received:x}", *record[8:])
            entry = LogRow(stored, ORIGINAL, record.at is not None, submission.import_id)
        outcomes.append(outcome)
        new.append(entry)
        if record.id:
            grown[record.id] = [*history, entry]
    return outcomes, new, grown


def _meet_again(
    record: Record, history: list[LogRow], submission: Submission, index: int
) -> tuple[Outcome, Record | None]:
    if submission.on_conflict == "replace":
        revision = None if is_voided(history) else regrade(record, history)
        if revision is None:
            current = is_voided(history) or same_answer(record, history[-1].record)
            return Outcome.DUPLICATE if current else Outcome.OUTDATED, None
        return Outcome.RETIMED if same_answer(revision, history[-1].record) else Outcome.REGRADED, revision
    if was_sent(record, history):
        return Outcome.DUPLICATE, None
    if submission.on_conflict == "keep":
        return Outcome.CONFLICT, None
    raise Conflict(
        f"evidence[{index}]: the id {record.id!r} belongs to a record with other content. "
        "To correct that one, PUT to its id."
    )


def _in_force(connection: Connection, course_pk: int, record_id: str) -> Record:
    history = read_history(connection, course_pk, [record_id]).get(record_id)
    if not history or is_voided(history):
        raise NotFound(f"This course has no record {record_id!r} in force.")
    return history[-1].record


def _append(
    connection: Connection, compiled: CompiledCourse, history: Sequence[LogRow], *, revised: set[str]
) -> None:
    if not history:
        return
    course_pk = compiled.course.pk
    students = student_rows(connection, course_pk, {v.record.student for v in history} | revised)
    questions = question_rows(connection, compiled, {v.record.question for v in history if v.record.question})
    rows = [
        (
            course_pk,
            record.id,
            kind,
            students[record.student],
            record.question and questions[record.question],
            record.item,
            record.score,
            record.state,
            json_text(record.likelihood),
            record.at,
            at_sent,
            import_id,
            record.attempt,
            record.points,
            record.hints,
        )
        for record, kind, at_sent, import_id in history
    ]
    insert_rows(connection, _COLUMNS, rows)
    revise(connection, [students[student] for student in revised])
