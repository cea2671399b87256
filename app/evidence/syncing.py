"""Evidence from a sync, which reads whole attempts from an LMS as they are now."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import compiled_version
from app.courses.versions import lock_course
from app.evidence.claims import MARK, SYNC, WITHDRAWAL, Claim
from app.evidence.history import claims_by_student
from app.evidence.log import append_claims
from app.evidence.precedence import Outcome
from app.evidence.records import Record
from app.students.directory import find_students
from app.students.erased import erased_ids


def sync_attempts(
    connection: Connection,
    caller: Caller,
    course_pk: int,
    attempts: Mapping[tuple[str, str], Sequence[Record]],
) -> Counter[Outcome]:
    """Make these records the sync's claims on each attempt, which is keyed by student id and attempt id.

    The records have passed `fault_in`, are in the quiz's order, and have a time and a lasting id, which
    ends in `-` and the question's place in the quiz. An answer that is no longer among them is withdrawn, so
    an empty list deletes the attempt.
    """
    compiled = compiled_version(connection, lock_course(connection, course_pk))
    names = {student for student, _ in attempts}
    erased = erased_ids(connection, course_pk, names)
    stored: defaultdict[tuple[str, str | None], dict[str | None, Claim]] = defaultdict(dict)
    known = {student.pk for student in find_students(connection, course_pk, names).values()}
    for _, claims in claims_by_student(connection, known):
        for claim in claims:
            if claim.source == SYNC and claim.kind in (MARK, WITHDRAWAL):
                stored[claim.record.student, claim.record.attempt][claim.record.id] = claim

    counts: Counter[Outcome] = Counter()
    new: list[Claim] = []
    for (student, attempt), records in attempts.items():
        if student in erased:
            counts[Outcome.ERASED] += len(records)
            continue
        standing = {i: claim.record for i, claim in stored[student, attempt].items() if claim.kind == MARK}
        for record in (record._replace(student=student, attempt=attempt) for record in records):
            if standing.pop(record.id, None) == record:
                counts[Outcome.DUPLICATE] += 1
            else:
                new.append(Claim(record, SYNC))
        new += [Claim(record, SYNC, WITHDRAWAL) for record in standing.values()]

    met = append_claims(connection, compiled, new, explain=True)
    for place, claim in enumerate(new):
        held = compiled.holds(question=claim.record.question, item=claim.record.item)
        counts[met.get(place, Outcome.HELD if held else Outcome.ACCEPTED)] += 1
    if new:
        audit.record(
            connection, caller, "evidence.add", course=compiled.course.id, detail=f"{len(new)} records"
        )
    return counts
