"""Exporting and erasing everything about one student."""

from collections.abc import Collection

import orjson
from sqlalchemy import Connection, delete, exists, select

from app.access import audit
from app.access.callers import Caller
from app.admin.schemas import Erasure, LoggedRecord, Namesake, StudentExport, WholeExport
from app.courses.compiled import load_compiled
from app.courses.tables import courses
from app.courses.versions import lock_course
from app.errors import Conflict, NotFound
from app.evidence.history import RECORDS, to_record
from app.evidence.reading import IN_FORCE
from app.evidence.schemas import RecordDocument
from app.evidence.tables import VOID, evidence, in_course
from app.intake.inbox.tables import rejections
from app.jobs.tables import job_inputs, jobs
from app.kit import times
from app.kit.db.database import Database, chunks
from app.mastery.dates import reading_time
from app.mastery.documents import mastery_document
from app.mastery.overlays import load_overlays
from app.students.directory import describe_students, find_student
from app.students.tables import students


def export_student(database: Database, connection: Connection, course_pk: int, name: str) -> StudentExport:
    compiled = load_compiled(connection, course_pk)
    student = find_student(connection, course_pk, name)
    family = _family(connection, student.pk)
    rows = connection.execute(
        RECORDS.add_columns(evidence.c.kind, IN_FORCE.label("in_force"))
        .where(evidence.c.student_pk.in_(family))
        .order_by(evidence.c.id)
    ).all()
    voided = {row.record_id for row in rows if row.kind == VOID}
    logged = [
        LoggedRecord(
            status="in force" if row.in_force else "voided" if row.record_id in voided else "corrected",
            record=RecordDocument.from_record(to_record(row)),
        )
        for row in rows
        if row.kind != VOID
    ]
    (overlay,) = load_overlays(database, connection, compiled, [student.pk])
    at = reading_time(connection, compiled)
    rejected = select(*rejections.c["at", "reason", "statement", "subject"]).where(
        rejections.c.student_pk.in_(family)
    )
    return StudentExport(
        course=compiled.course.id,
        student=describe_students(connection, [student])[0],
        evidence=logged,
        mastery=orjson.loads(orjson.dumps(mastery_document(compiled.model, student.id, overlay, at=at))),
        inbox=[row._asdict() | {"at": times.to_datetime(row.at)} for row in connection.execute(rejected)],
    )


def erase_student(connection: Connection, caller: Caller, course_pk: int, name: str) -> None:
    """Delete a student under all their ids. The caller then purges the database."""
    course = lock_course(connection, course_pk)
    student = find_student(connection, course_pk, name)
    with_upload = (
        select(jobs.c.id).join(job_inputs).where(jobs.c.course_pk == course_pk, job_inputs.c.upload_size > 0)
    )
    if waiting := connection.scalar(with_upload.limit(1)):
        raise Conflict(
            f"Job {waiting} is importing a file that may name this student. Erase when it has ended."
        )
    family = _family(connection, student.pk)
    # A record that was corrected onto this student must not fall back to the one it was taken from.
    newest = IN_FORCE | (evidence.c.kind == VOID)
    theirs = connection.scalars(
        select(evidence.c.record_id).where(evidence.c.student_pk.in_(family), newest)
    ).all()
    for some in chunks(theirs):
        connection.execute(delete(evidence).where(in_course(course_pk), evidence.c.record_id.in_(some)))
    connection.execute(delete(students).where(students.c.id == student.pk))
    # What an import reports of its rows can quote any student of the file.
    imported = (jobs.c.course_pk == course_pk) & (jobs.c.kind == "import")
    connection.execute(delete(jobs).where(imported))
    audit.record(connection, caller, "student.erase", course=course.id)


def export_everywhere(database: Database, name: str) -> WholeExport:
    """The student with this id in each course that knows it."""
    with database.read() as connection:
        known = _courses_knowing(connection, name)
        exports = [export_student(database, connection, course_pk, name) for course_pk in known]
        return WholeExport(courses=exports, elsewhere=_namesakes(connection, name, known))


def erase_everywhere(database: Database, caller: Caller, name: str) -> Erasure:
    def erase(connection: Connection) -> Erasure:
        known = _courses_knowing(connection, name)
        erasure = Erasure(courses=list(known.values()), elsewhere=_namesakes(connection, name, known))
        for course_pk in known:
            erase_student(connection, caller, course_pk, name)
        return erasure

    erasure = database.write(erase)
    database.purge()
    return erasure


def _family(connection: Connection, student_pk: int) -> list[int]:
    return [student_pk, *connection.scalars(select(students.c.id).where(students.c.primary_id == student_pk))]


def _courses_knowing(connection: Connection, name: str) -> dict[int, str]:
    knows = exists().where(students.c.course_pk == courses.c.id, students.c.name == name)
    known = dict(
        connection.execute(select(courses.c.id, courses.c.name).where(knows).order_by(courses.c.id)).all()
    )
    if not known:
        raise NotFound(f"No course has a student {name!r}.")
    return known


def _namesakes(connection: Connection, name: str, known: Collection[int]) -> list[Namesake]:
    found = (
        describe_students(connection, [find_student(connection, course_pk, name)])[0] for course_pk in known
    )
    ids = {other for student in found for other in (student.id, *student.aliases)}
    query = (
        select(courses.c.name, students.c.name)
        .join(students)
        .where(students.c.name.in_(ids), courses.c.id.not_in(known))
    )
    return [Namesake(course=course, id=other) for course, other in connection.execute(query)]
