"""Writing to the evidence log. Every way in ends in `append_claims`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count, groupby
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, update

from app.access import audit
from app.access.callers import COMMAND_LINE, Caller
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.questions import question_rows
from app.courses.versions import lock_course, renew_version, reserve_times
from app.errors import Conflict, Invalid, NotFound, Problem
from app.evidence.claims import MARK, POST, RECORD_KINDS, WITHDRAWAL, Claim, latest_mark, same_content
from app.evidence.history import claims_by_id
from app.evidence.precedence import Outcome
from app.evidence.records import Record
from app.evidence.rivals import UNSTORED, find_rivalled, foresee, mark_contested
from app.evidence.tables import evidence
from app.kit import times
from app.kit.db.bulk import insert_rows, json_text
from app.students.directory import student_rows
from app.students.erased import erased_ids

__all__ = [
    "Outcome",
    "Submission",
    "add_evidence",
    "add_evidence_together",
    "append_claims",
    "as_if_new",
    "move_item",
]

_COURSE = attrgetter("course_pk")
_DETAILS = attrgetter("attempt", "points", "hints")
_STORED = (Outcome.ACCEPTED, Outcome.HELD, Outcome.REGRADED)
History = Mapping[str, Sequence[Claim]]


class Submission(NamedTuple):
    """Records that `fault_in` has passed, to be stored all or not at all.

    `on_conflict` says what a known id with other content does: refuse the whole submission, keep the
    stored record, or replace it as a regrade does.
    """

    caller: Caller
    course_pk: int
    records: Sequence[Record]
    on_conflict: Literal["refuse", "keep", "replace"] = "refuse"
    source: int = POST


class _Plan(NamedTuple):
    outcomes: list[Outcome]
    claims: dict[int, Claim]  # by the place of their record in the submission
    latest: dict[str, Claim]  # by record id


def add_evidence(connection: Connection, submission: Submission) -> list[Outcome]:
    """Store a submission, and tell what became of each record."""
    (reply,) = add_evidence_together(connection, [submission])
    if isinstance(reply, Problem):
        raise reply
    return reply


def add_evidence_together(
    connection: Connection, submissions: Sequence[Submission]
) -> list[list[Outcome] | Problem]:
    """Store one source's submissions as if one after another, with one set of statements for each course."""
    replies = {
        course_pk: iter(_add_to_course(connection, course_pk, list(group)))
        # Every server locks courses in this order, so none can deadlock.
        for course_pk, group in groupby(sorted(submissions, key=_COURSE), key=_COURSE)
    }
    return [next(replies[submission.course_pk]) for submission in submissions]


def as_if_new(compiled: CompiledCourse, records: Sequence[Record]) -> list[Record]:
    """The records as an empty course would store them: each once, with its time and id."""
    plan = _plan(Submission(COMMAND_LINE, compiled.course.pk, records), compiled, {}, (), count(times.now()))
    return [claim.record for claim in plan.claims.values()]


def append_claims(
    connection: Connection,
    compiled: CompiledCourse,
    claims: Sequence[Claim],
    *,
    contested: Collection[str] = (),
    explain: bool = False,
) -> dict[int, Outcome]:
    """Store claims from one source in a locked course.

    `contested` has the student ids that are known to have earlier claims on these answers. With
    `explain`, the result has the outcome of each claim that meets an earlier one, by its place.
    """
    if not claims:
        return {}
    course_pk = compiled.course.pk
    students = student_rows(connection, course_pk, dict.fromkeys(claim.record.student for claim in claims))
    questions = question_rows(connection, compiled, {c.record.question for c in claims if c.record.question})
    rivalled = find_rivalled(connection, course_pk, claims, students).union(contested)
    outcomes = {}
    if explain and rivalled:
        places = [place for place, claim in enumerate(claims) if claim.record.student in rivalled]
        for effect in foresee(connection, compiled, [claims[place] for place in places]):
            outcomes[places[effect.claim.row - UNSTORED]] = effect.outcome
    _insert(connection, course_pk, claims, students, questions)
    mark_contested(connection, [students[name] for name in rivalled])
    return outcomes


def _insert(
    connection: Connection,
    course_pk: int,
    claims: Sequence[Claim],
    student_pks: Mapping[str, int],
    question_pks: Mapping[str, int],
) -> None:
    columns: dict[str, Sequence[Any]] = dict(zip(Claim._fields[:-1], zip(*claims, strict=True), strict=False))
    columns |= zip(Record._fields, zip(*columns.pop("record"), strict=True), strict=True)
    columns |= {
        "course_pk": [course_pk] * len(claims),
        "record_id": columns.pop("id"),
        "student_pk": list(map(student_pks.get, columns.pop("student"))),
        "question_pk": list(map(question_pks.get, columns.pop("question"))),
        "likelihood": [weights and json_text(weights) for weights in columns["likelihood"]],
    }
    # Most columns are empty in any one batch, and a null costs the drivers more than a value does.
    filled = {name: values for name, values in columns.items() if values.count(None) < len(claims)}
    insert_rows(connection, [evidence.c[name] for name in filled], list(zip(*filled.values(), strict=True)))


def move_item(connection: Connection, course_pk: int, old: str, new: str) -> None:
    """Follow an item to its new id. Nothing that a claim says is changed by this."""
    renew_version(connection, lock_course(connection, course_pk))
    connection.execute(
        update(evidence).where(evidence.c.course_pk == course_pk, evidence.c.item == old).values(item=new)
    )


def _add_to_course(
    connection: Connection, course_pk: int, submissions: Sequence[Submission]
) -> list[list[Outcome] | Problem]:
    records = [record for submission in submissions for record in submission.records]
    try:
        course, receipts = reserve_times(connection, course_pk, count=len(records))
    except NotFound as deleted:
        return [deleted] * len(submissions)
    compiled = compiled_version(connection, course)
    known = defaultdict(list, claims_by_id(connection, course_pk, {r.id for r in records if r.id}))
    erased = erased_ids(connection, course_pk, {record.student for record in records})
    clock = iter(receipts)
    replies: list[list[Outcome] | Problem] = []
    plans: list[_Plan] = []
    added: Counter[Caller] = Counter()
    regraded = set()
    for submission in submissions:
        try:
            plan = _plan(submission, compiled, known, erased, clock)
        except Problem as refusal:
            replies.append(refusal)
            continue
        replies.append(plan.outcomes)
        plans.append(plan)
        added[submission.caller] += len(plan.claims)
        if submission.on_conflict == "replace":
            regraded |= {
                c.record.student for p, c in plan.claims.items() if plan.outcomes[p] is Outcome.REGRADED
            }
        for record_id, claim in plan.latest.items():
            known[record_id].append(claim)
    claims = [claim for plan in plans for claim in plan.claims.values()]
    if met := append_claims(connection, compiled, claims, contested=regraded, explain=True):
        origins = [(plan.outcomes, place) for plan in plans for place in plan.claims]
        for index, outcome in met.items():
            outcomes, place = origins[index]
            outcomes[place] = outcome
    for caller, total in (+added).items():
        audit.record(connection, caller, "evidence.add", course=course.id, detail=f"{total} records")
    return replies


def _plan(
    submission: Submission,
    compiled: CompiledCourse,
    known: History,
    erased: Collection[str],
    clock: Iterator[int],
) -> _Plan:
    """The claims to append, and each record's outcome as far as its id tells."""
    plan = _Plan([], {}, {})
    withdrawn: dict[str, bool] = {}
    for place, sent in enumerate(submission.records):
        received = next(clock)
        record = (
            sent._replace(item=compiled.renamed[sent.item])
            if sent.item and sent.item in compiled.renamed
            else sent
        )
        earlier: Sequence[Claim] = ()
        if record.id:
            earlier = [plan.latest[record.id]] if record.id in plan.latest else known.get(record.id, ())
        if record.student in erased:
            outcome = Outcome.ERASED
        elif record.id and earlier:
            if record.id not in withdrawn:
                withdrawn[record.id] = any(claim.kind == WITHDRAWAL for claim in earlier)
            outcome = _meet_again(record, earlier, submission, is_withdrawn=withdrawn[record.id])
        else:
            held = compiled.holds(question=record.question, item=record.item)
            if held and record.item is not None:
                raise Invalid(f"evidence[{place}]: the course has no item {record.item!r}.")
            outcome = Outcome.HELD if held else Outcome.ACCEPTED
        if outcome is Outcome.CONFLICT and submission.on_conflict == "refuse":
            raise Conflict(
                f"evidence[{place}]: the id {record.id!r} belongs to a record with other content. "
                "To correct that one, PUT to its id."
            )
        plan.outcomes.append(outcome)
        if outcome in _STORED:
            at_sent, stored = record.at is not None, record
            if not (at_sent and record.id):
                # The course's clock never repeats, so it also gives ids that are unique and sort by arrival.
                at = record.at if at_sent else received
                stored = Record(*record[:6], at, record.id or f"mm-{received:x}", *record[8:])
            plan.claims[place] = claim = Claim(stored, submission.source, MARK, at_sent)
            if record.id:
                plan.latest[record.id] = claim
    return plan


def _meet_again(
    record: Record, earlier: Sequence[Claim], submission: Submission, *, is_withdrawn: bool
) -> Outcome:
    """The outcome of a record whose id is known."""
    if submission.on_conflict == "replace":
        latest = latest_mark(earlier)
        is_news = not is_withdrawn and not (latest and same_content(latest.record, record))
        return Outcome.REGRADED if is_news else Outcome.DUPLICATE
    sent = [claim for claim in earlier if claim.kind in RECORD_KINDS]
    is_resend = not sent or any(_was_sent_as(claim, record, submission.source) for claim in sent)
    return Outcome.DUPLICATE if is_resend else Outcome.CONFLICT


def _was_sent_as(claim: Claim, record: Record, source: int) -> bool:
    stored = claim.record
    return (
        (stored.student, stored.at if claim.at_sent else None) == (record.student, record.at)
        and same_content(stored, record)
        # A statement is the same whatever context it comes with.
        and (source != POST or _DETAILS(stored) == _DETAILS(record))
    )
