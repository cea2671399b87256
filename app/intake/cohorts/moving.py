"""The job that moves a cohort. Each step can be repeated, since a moved record's id follows from its own."""

import hashlib
from collections.abc import Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from app.access import audit
from app.access.callers import Caller, in_course
from app.access.limits import lifted, seen_by
from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.versions import find_course, lock_course
from app.errors import Forbidden, Invalid
from app.evidence.log import Submission, add_evidence
from app.evidence.reading import read_records, read_trails
from app.evidence.records import Record
from app.intake.cohorts.schemas import CohortMove, CohortReport, LeftBehind
from app.jobs import queue
from app.jobs.schemas import JobStarted
from app.jobs.work import Job, Result
from app.kit.db.database import chunks
from app.students import aliases, directory, moves
from app.students.erased import erased_ids
from app.students.limits import may_fill
from app.students.rosters.loading import set_names
from app.students.schemas import StudentDocument

# Keeps each write short, so that other courses' requests go on.
_STUDENTS_PER_STEP = 10


class _Mover(NamedTuple):
    student: StudentDocument
    section: str | None  # in the new course
    records: list[Record]

    @property
    def ids(self) -> list[str]:
        return [self.student.id, *self.student.aliases]


def start_move(connection: Connection, caller: Caller, course_pk: int, move: CohortMove) -> JobStarted:
    there = in_course(connection, caller, move.to, "teacher")
    if find_course(connection, move.to).pk == course_pk:
        raise Invalid("Choose another course to move them into.")
    sections = directory.list_sections(connection, course_pk)
    if unknown := sorted(set(move.sections or ()) - set(sections)):
        raise Invalid(f"This course has no section {unknown[0]!r}.")
    with seen_by(connection, there):
        if not all(may_fill(connection, name) for name in (move.sections or {}).values() or sections):
            raise Forbidden("In that course you can put students only in sections of your own.")
    arguments = move.model_dump(mode="json")
    same = queue.find_repeated(connection, caller, "cohort", course_pk=course_pk, arguments=arguments)
    return same or queue.enqueue(connection, caller, "cohort", course_pk=course_pk, arguments=arguments)


def run(job: Job) -> Result:
    move = CohortMove.model_validate(job.arguments)
    assert job.course_pk is not None
    with job.database.read() as connection:
        there = in_course(connection, job.caller, move.to, "teacher")
        source = load_compiled(connection, job.course_pk)
        target = load_compiled(connection, find_course(connection, move.to).pk)
        listed = directory.list_students(connection, job.course_pk)[0]
    cohort = [student for student in listed if move.sections is None or student.section in move.sections]
    same_id = [item for item in source.items if item in target.items]
    shared = dict.fromkeys(item for item in same_id if _is_one_item(source, target, item))
    unlike = [item for item in same_id if item not in shared]
    report = CohortReport(dry_run=move.dry_run, to=move.to, shared_items=list(shared), unlike_items=unlike)

    for step, some in enumerate(chunks(cohort, _STUDENTS_PER_STEP)):
        movers, left = [], {}
        with job.database.read() as connection:
            trails = read_trails(connection, source, [student.pk for student in some])
            for student, trail in zip(directory.describe_students(connection, some), trails, strict=True):
                stored = read_records(connection, trail.rows.tolist())
                carried = [list(_carry(stored[row], source, target, shared)) for row in trail.rows.tolist()]
                section = (
                    move.sections[student.section] if move.sections and student.section else student.section
                )
                movers.append(_Mover(student, section, [record for parts in carried for record in parts]))
                left[student.id] = (sum(map(bool, carried)), carried.count([]))
            skipped = _obstacles(connection, there, target.course.pk, movers) if move.dry_run else {}
        if not move.dry_run:
            skipped = job.write(partial(_store, there=there, target_pk=target.course.pk, movers=movers))
        report.skipped += [LeftBehind(student=name, reason=reason) for name, reason in skipped.items()]
        for name in left.keys() - skipped.keys():
            report.students += 1
            report.records += left[name][0]
            report.other_records += left[name][1]
        job.progress((step + 1) * _STUDENTS_PER_STEP / (len(cohort) + _STUDENTS_PER_STEP))
    if not move.dry_run:
        detail = f"{report.students} students from {source.course.id}"
        job.write(lambda c: audit.record(c, job.caller, "student.move_up", course=move.to, detail=detail))
    return report.model_dump()


def _is_one_item(source: CompiledCourse, target: CompiledCourse, item: str) -> bool:
    """Two years' courses may both have an item 1.1, and mean different things by it."""
    titles = {" ".join((course.items[item].title or "").casefold().split()) for course in (source, target)}
    return len(titles - {""}) < 2


def _carry(
    record: Record, source: CompiledCourse, target: CompiledCourse, shared: Container[str]
) -> Iterator[Record]:
    """A record as the new course stores it, if it is only on shared items.

    An answer to a question that the new course lacks becomes a mark on each of its items, which share its
    points. The question itself would be offered to students whose LMS does not have it.
    """
    if record.item is not None:
        items: Sequence[str] = [source.renamed.get(record.item, record.item)]
    else:
        items = source.questions.get(record.question or "", ())
    if not items or any(item not in shared for item in items):
        return
    moved = record._replace(attempt=record.attempt and _moved_id(source, record.attempt))
    if record.question and set(target.questions.get(record.question, ())) == set(items):
        yield moved._replace(id=_moved_id(source, record.id))
        return
    points = record.points if len(items) == 1 else (record.points or 1) / len(items)
    for place, item in enumerate(items):
        yield moved._replace(
            id=_moved_id(source, record.id) + f"-{place}" * bool(place),
            question=None,
            item=item,
            points=points,
        )


def _moved_id(source: CompiledCourse, text: str | None) -> str:
    return "moved-" + hashlib.sha256(f"{source.course.pk} {text}".encode()).hexdigest()[:24]


def _obstacles(
    connection: Connection, there: Caller, target_pk: int, movers: Sequence[_Mover]
) -> dict[str, str]:
    """Why each student who cannot move cannot."""
    ids = [name for mover in movers for name in mover.ids]
    with lifted(connection):
        known, erased = (
            directory.find_students(connection, target_pk, ids),
            erased_ids(connection, target_pk, ids),
        )
    reasons = {}
    with seen_by(connection, there):
        hidden = directory.out_of_reach(connection, target_pk, known)
        for mover in movers:
            met = {known[name] for name in mover.ids if name in known}
            given = [mover.student.display_name, *(student.display_name for student in met)]
            names = {name.casefold() for name in given if name}
            if erased.intersection(mover.ids):
                reasons[mover.student.id] = "They were erased from that course."
            elif hidden.intersection(mover.ids) or not may_fill(connection, mover.section):
                reasons[mover.student.id] = "In that course they would be outside your sections."
            elif len(met) > 1 or len(names) > 1:
                reasons[mover.student.id] = "In that course their id belongs to a student with another name."
    return reasons


def _store(
    connection: Connection, *, there: Caller, target_pk: int, movers: Sequence[_Mover]
) -> dict[str, str]:
    """Add the students who can move. What the new course already says of one stands."""
    lock_course(connection, target_pk)
    skipped = _obstacles(connection, there, target_pk, movers)
    moving = [mover for mover in movers if mover.student.id not in skipped]
    with seen_by(connection, there):
        for mover in moving:
            known = directory.find_students(connection, target_pk, mover.ids)
            first = next(iter(known), mover.student.id)
            directory.student_rows(connection, target_pk, [first], section=mover.section)
            aliases.join_ids(
                connection, target_pk, {first: [name for name in mover.ids if name not in known]}
            )
            student = directory.find_student(connection, target_pk, first)
            if student.section is None:
                moves.move_students(connection, {student.pk: mover.section})
            if student.display_name is None:
                set_names(connection, {student.pk: mover.student.display_name})
        if records := [record for mover in moving for record in mover.records]:
            add_evidence(connection, Submission(there, target_pk, records, on_conflict="keep"))
    return skipped
