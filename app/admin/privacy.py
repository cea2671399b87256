"""Exporting and erasing everything about one student.

Both follow foreign keys, so a table that refers to `students` is covered without being named here.
"""

import re
from collections.abc import Collection
from typing import Any

import orjson
from sqlalchemy import Connection, LargeBinary, delete, exists, select

from app.access import audit
from app.access.callers import Caller
from app.admin.schema import whole_schema
from app.admin.schemas import Erasure, LoggedRecord, Namesake, StudentExport, WaitingAnswer, WholeExport
from app.courses.compiled import load_compiled
from app.courses.tables import courses
from app.courses.versions import lock_course, renew_version
from app.errors import Conflict, NotFound
from app.evidence.imported import imports_with
from app.evidence.schemas import RecordDocument
from app.evidence.verdicts import every_record
from app.intake.files.forgetting import forget_student
from app.intake.inbox.tables import rejections
from app.intake.xapi.undecided import forget_waiting, read_waiting
from app.jobs.purging import purge_or_queue
from app.jobs.schemas import JobStarted
from app.jobs.tables import job_inputs, jobs
from app.kit import times
from app.kit.db.database import Database
from app.mastery.dates import reading_time
from app.mastery.documents import mastery_document
from app.mastery.overlays import load_overlays
from app.students.directory import describe_students, family_rows, find_student
from app.students.erased import remember_erasure
from app.students.tables import students

# These are exported in another form, are caches, or hold the digests of secrets.
_NOT_LISTED = {
    *("students", "past_sections", "evidence", "inbox_rejections"),
    *("overlays", "contested_students", "sign_ins", "student_tokens"),
}


def export_student(database: Database, connection: Connection, course_pk: int, name: str) -> StudentExport:
    compiled = load_compiled(connection, course_pk)
    student = find_student(connection, course_pk, name)
    family = family_rows(connection, student)
    (overlay,) = load_overlays(database, connection, compiled, [student.pk])
    at = reading_time(connection, compiled)
    rejected = select(*rejections.c["at", "reason", "statement", "subject"]).where(
        rejections.c.student_pk.in_(family)
    )
    return StudentExport(
        course=compiled.course.id,
        student=describe_students(connection, [student])[0],
        evidence=[
            LoggedRecord(status=status, record=RecordDocument.from_record(record))
            for status, record in every_record(connection, compiled, student.pk)
        ],
        mastery=orjson.loads(orjson.dumps(mastery_document(compiled.model, student.id, overlay, at=at))),
        inbox=[_readable(row._asdict()) for row in connection.execute(rejected)],
        other=_other_rows(connection, family),
    )


def erase(database: Database, caller: Caller, course_pk: int, name: str) -> JobStarted | None:
    """Erase a student under all their ids. A job is given if the disk cannot be cleared of them at once."""
    database.write(lambda connection: erase_within(connection, caller, course_pk, name))
    return purge_or_queue(database, caller)


def export_everywhere(database: Database, name: str) -> WholeExport:
    """The student with this id in each course that knows it."""
    with database.read() as connection:
        known = courses_knowing(connection, name)
        exports = [export_student(database, connection, course_pk, name) for course_pk in known]
        ids = {name, *(one for export in exports for one in (export.student.id, *export.student.aliases))}
        waiting = [
            WaitingAnswer(lms_course=one.course or "", question=one.question, score=one.score, at=one.at)
            for one in read_waiting(connection, ids)
        ]
        if not (exports or waiting):
            raise _unknown(name)
        return WholeExport(courses=exports, waiting=waiting, elsewhere=_namesakes(connection, name, known))


def erase_everywhere(database: Database, caller: Caller, name: str) -> Erasure:
    def erase_all(connection: Connection) -> Erasure:
        known = courses_knowing(connection, name)
        if not (forget_waiting(connection, [name]) or known):
            raise _unknown(name)
        erasure = Erasure(courses=list(known.values()), elsewhere=_namesakes(connection, name, known))
        for course_pk in known:
            erase_within(connection, caller, course_pk, name)
        return erasure

    erasure = database.write(erase_all)
    if started := purge_or_queue(database, caller):
        erasure.job = started.job
    return erasure


def erase_within(connection: Connection, caller: Caller, course_pk: int, name: str) -> None:
    """`erase`, inside a transaction. The caller then purges the database."""
    course = lock_course(connection, course_pk)
    student = find_student(connection, course_pk, name)
    with_upload = (
        select(jobs.c.id).join(job_inputs).where(jobs.c.course_pk == course_pk, job_inputs.c.upload_size > 0)
    )
    if waiting := connection.scalar(with_upload.limit(1)):
        raise Conflict(
            f"Job {waiting} is importing a file that may name this student. Erase when it has ended."
        )
    ids = [student.id, *describe_students(connection, [student])[0].aliases]
    spelt = " ".join([student.display_name or "", *(one.rpartition("|")[2].partition("@")[0] for one in ids)])
    words = set(re.findall(r"[^\W_]{3,}", spelt.casefold()))
    their_imports = imports_with(connection, family_rows(connection, student))
    _forget_jobs(connection, course_pk, list(filter(None, [*ids, student.display_name])))
    connection.execute(delete(students).where(students.c.id == student.pk))
    forget_student(connection, course_pk, their_imports, words)
    forget_waiting(connection, ids, course_pk=course_pk)
    remember_erasure(connection, course_pk, ids)
    renew_version(connection, course)
    audit.record(connection, caller, "student.erase", course=course.id)


def _forget_jobs(connection: Connection, course_pk: int, names: Collection[str]) -> None:
    """Delete the ended jobs that name the student. An import's can quote any row of its file."""
    ended = (jobs.c.course_pk == course_pk) & jobs.c.status.in_(["done", "failed"])
    for job in connection.execute(select(*jobs.c["id", "kind", "result", "problem"]).where(ended)).all():
        told = orjson.dumps([job.result, job.problem])
        if job.kind == "import" or any(orjson.dumps(name)[1:-1] in told for name in names):
            connection.execute(delete(jobs).where(jobs.c.id == job.id))


def _other_rows(connection: Connection, family: Collection[int]) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    for table in whole_schema().sorted_tables:
        shown = [c for c in table.c if not c.foreign_keys and not isinstance(c.type, LargeBinary)]
        for key in table.foreign_keys:
            if key.column.table is students and table.name not in _NOT_LISTED and shown:
                for row in connection.execute(select(*shown).where(key.parent.in_(family))):
                    found.setdefault(table.name, []).append(_readable(row._asdict()))
    return found


def _readable(row: dict[str, Any]) -> dict[str, Any]:
    is_time = re.compile(r"(.*_)?(at|since|until)").fullmatch
    return {
        name: times.to_datetime(value) if is_time(name) and isinstance(value, int) else value
        for name, value in row.items()
    }


def courses_knowing(connection: Connection, name: str) -> dict[int, str]:
    knows = exists().where(students.c.course_pk == courses.c.id, students.c.name == name)
    query = select(courses.c.id, courses.c.name).where(knows, ~courses.c.deleted).order_by(courses.c.id)
    return dict(connection.execute(query).all())


def _unknown(name: str) -> NotFound:
    return NotFound(f"No course has a student {name!r}.")


def _namesakes(connection: Connection, name: str, known: Collection[int]) -> list[Namesake]:
    found = (
        describe_students(connection, [find_student(connection, course_pk, name)])[0] for course_pk in known
    )
    ids = {other for student in found for other in (student.id, *student.aliases)}
    query = (
        select(courses.c.name, students.c.name)
        .join(students)
        .where(students.c.name.in_(ids), courses.c.id.not_in(known), ~courses.c.deleted)
    )
    return [Namesake(course=course, id=other) for course, other in connection.execute(query)]
