"""Writing to the evidence log. Every way in ends in `add_evidence`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from enum import Enum
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.questions import question_rows
from app.courses.versions import lock_course, reserve_times
from app.errors import Conflict, Invalid, NotFound, Problem
from app.evidence.history import Version, is_voided, read_versions, regrade, was_sent
from app.evidence.records import Record
from app.evidence.tables import CORRECTION, ORIGINAL, VOID, evidence, in_course
from app.kit.db.bulk import insert_rows, json_text
from app.kit.db.database import chunks
from app.students.directory import revise, student_rows

_COLUMNS = list(evidence.c)[1:]
Versions = dict[str, list[Version]]


class Outcome(Enum):
    ACCEPTED = "accepted"
    HELD = "held"
    DUPLICATE = "duplicate"  # sent before, or voided
    REGRADED = "regraded"
    RETIMED = "retimed"
    CONFLICT = "conflict"


class Submission(NamedTuple):
    """Records that `fault_in` has passed, to be stored all or not at all.

    `on_conflict` says what a known id with other compiled does: refuse the whole submission, keep the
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
    by_course: defaultdict[int, list[int]] = defaultdict(list)
    for place, submission in enumerate(submissions):
        by_course[submission.course_pk].append(place)
    answers: dict[int, list[Outcome] | Problem] = {}
    for course_pk in sorted(by_course):  # One order of locking on every server, so none can deadlock.
        places = by_course[course_pk]
        stored = _add_to_course(connection, course_pk, [submissions[place] for place in places])
        answers.update(zip(places, stored, strict=True))
    return [answers[place] for place in range(len(submissions))]


def preview_evidence(
    connection: Connection, compiled: CompiledCourse, submission: Submission
) -> list[Outcome]:
    """What `add_evidence` would make of each record. It only reads."""
    known = read_versions(connection, submission.course_pk, {r.id for r in submission.records if r.id})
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
    version = Version(corrected, CORRECTION, record.at is not None, None)
    _append(connection, compiled, [version], revised={current.student, corrected.student})
    audit.record(connection, caller, "evidence.correct", course=compiled.course.id, detail="1 record")
    return corrected


def void_record(connection: Connection, caller: Caller, course_pk: int, record_id: str) -> None:
    lock_course(connection, course_pk)
    _in_force(connection, course_pk, record_id)
    void_records(connection, caller, course_pk, [record_id])


def void_records(connection: Connection, caller: Caller, course_pk: int, ids: Collection[str]) -> None:
    """Void records for good, those that have yet to arrive included."""
    course, (now,) = reserve_times(connection, course_pk, count=1)
    known = read_versions(connection, course_pk, ids)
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
    own = (in_course(course_pk)) & (evidence.c.import_id == import_id)
    ids = list(connection.scalars(select(evidence.c.record_id).where(own).distinct()))
    removed = connection.execute(delete(evidence).where(own).returning(evidence.c.student_pk)).scalars().all()
    touched = set(removed)
    for some in chunks(ids):
        among = (in_course(course_pk)) & evidence.c.record_id.in_(some)
        left = connection.execute(
            select(*evidence.c["record_id", "kind", "import_id", "student_pk"]).where(among)
        ).all()
        touched.update(row.student_pk for row in left)
        # A teacher's correction goes with the record it corrected, unless another import also brought that.
        brought = {row.record_id for row in left if row.kind == ORIGINAL or row.import_id is not None}
        if orphans := [
            row.record_id for row in left if row.kind == CORRECTION and row.record_id not in brought
        ]:
            connection.execute(
                delete(evidence).where(among, evidence.c.record_id.in_(orphans), evidence.c.kind != VOID)
            )
    revise(connection, [row for row in touched if row is not None])
    audit.record(
        connection, caller, "evidence.undo_import", course=course.id, detail=f"{len(removed)} records"
    )
    return len(removed)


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
    known = read_versions(connection, course_pk, {r.id for s in submissions for r in s.records if r.id})
    clock = iter(receipts)
    answers: list[list[Outcome] | Problem] = []
    new: list[Version] = []
    revised: set[str] = set()
    added: Counter[Caller] = Counter()
    for submission in submissions:
        try:
            outcomes, versions, grown = _plan(submission, compiled, known, clock)
        except Problem as refusal:
            answers.append(refusal)
            continue
        answers.append(outcomes)
        known.update(grown)
        new.extend(versions)
        added[submission.caller] += len(versions)
        if submission.on_conflict == "replace":
            regraded = (all_ for all_ in grown.values() if all_[-1].kind == CORRECTION)
            revised.update(version.record.student for all_ in regraded for version in all_)
    _append(connection, compiled, new, revised=revised)
    for caller, count in (+added).items():
        audit.record(connection, caller, "evidence.add", course=course.id, detail=f"{count} records")
    return answers


def _plan(
    submission: Submission, compiled: CompiledCourse, known: Versions, clock: Iterator[int]
) -> tuple[list[Outcome], list[Version], Versions]:
    """Each record's outcome, the rows to append, and all the versions of the ids that they add to."""
    outcomes: list[Outcome] = []
    new: list[Version] = []
    grown: Versions = {}
    for index, record in enumerate(submission.records):
        received = next(clock)
        versions = (grown.get(record.id) or known.get(record.id) or []) if record.id else []
        if versions and any(version.kind != VOID for version in versions):
            outcome, revision = _meet_again(record, versions, submission, index)
            if revision is None:
                outcomes.append(outcome)
                continue
            version = Version(revision, CORRECTION, record.at is not None, submission.import_id)
        else:
            held = compiled.holds(question=record.question, item=record.item)
            if held and record.item is not None:
                raise Invalid(f"evidence[{index}]: the course has no item {record.item!r}.")
            outcome = Outcome.DUPLICATE if versions else Outcome.HELD if held else Outcome.ACCEPTED
            at = received if record.at is None else record.at
            # The course's clock never repeats, so it also gives ids that are unique and sort by arrival.
            stored = Record(*record[:6], at, record.id or f"mm-{received:x}")
            version = Version(stored, ORIGINAL, record.at is not None, submission.import_id)
        outcomes.append(outcome)
        new.append(version)
        if record.id:
            grown[record.id] = [*versions, version]
    return outcomes, new, grown


def _meet_again(
    record: Record, versions: list[Version], submission: Submission, index: int
) -> tuple[Outcome, Record | None]:
    if submission.on_conflict == "replace":
        revision = None if is_voided(versions) else regrade(record, versions)
        if revision is None:
            return Outcome.DUPLICATE, None
        return Outcome.RETIMED if revision[:6] == versions[-1].record[:6] else Outcome.REGRADED, revision
    if was_sent(record, versions):
        return Outcome.DUPLICATE, None
    if submission.on_conflict == "keep":
        return Outcome.CONFLICT, None
    raise Conflict(
        f"evidence[{index}]: the id {record.id!r} belongs to a record with other content. "
        "To correct that one, PUT to its id."
    )


def _in_force(connection: Connection, course_pk: int, record_id: str) -> Record:
    versions = read_versions(connection, course_pk, [record_id]).get(record_id)
    if not versions or is_voided(versions):
        raise NotFound(f"This course has no record {record_id!r} in force.")
    return versions[-1].record


def _append(
    connection: Connection, compiled: CompiledCourse, versions: Sequence[Version], *, revised: set[str]
) -> None:
    if not versions:
        return
    course_pk = compiled.course.pk
    students = student_rows(connection, course_pk, {v.record.student for v in versions} | revised)
    questions = question_rows(
        connection, compiled, {v.record.question for v in versions if v.record.question}
    )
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
        )
        for record, kind, at_sent, import_id in versions
    ]
    insert_rows(connection, _COLUMNS, rows)
    revise(connection, [students[student] for student in revised])
