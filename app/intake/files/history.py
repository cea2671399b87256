"""The list of a course's imports, and undoing one."""

from sqlalchemy import Connection, Table, delete, exists, func, insert, select, update

from app.access.callers import Caller
from app.courses.tables import questions
from app.courses.versions import lock_course
from app.errors import Conflict, NotFound
from app.evidence.log import remove_import
from app.evidence.tables import evidence
from app.intake.files.schemas import Counts, ImportEntry, ImportPage
from app.intake.files.tables import imports
from app.jobs.work import Job
from app.kit import times
from app.kit.db.database import chunks
from app.kit.paging import Page, read_page
from app.students.tables import students


def list_imports(connection: Connection, course_pk: int, *, page: Page) -> ImportPage:
    query = select(imports).where(imports.c.course_pk == course_pk)
    rows, cursor = read_page(connection, query, by=imports.c.id, page=page, newest_first=True)
    entries = [ImportEntry(**row._asdict() | {"at": times.to_datetime(row.at)}) for row in rows]
    return ImportPage(imports=entries, next=cursor)


def begin_import(connection: Connection, *, job: Job, format: str, quiz: str | None) -> int:
    assert job.course_pk is not None
    course_pk = lock_course(connection, job.course_pk).pk
    row = {
        **{"course_pk": course_pk, "job_id": job.lease and job.lease.job_id, "at": times.now()},
        **{"key_name": job.caller.name, "file_name": job.arguments["file_name"]},
        **{"format": format, "quiz": quiz, "status": "unfinished"},
        "last_student_pk": _newest(connection, students, course_pk),
        "last_question_pk": _newest(connection, questions, course_pk),
        **Counts().model_dump(),
    }
    import_id: int = connection.execute(insert(imports).returning(imports.c.id), row).scalar_one()
    return import_id


def note_counts(connection: Connection, import_id: int, counts: Counts, *, done: bool = False) -> None:
    """Raises if the import has been undone meanwhile, which takes back the caller's transaction."""
    running = (imports.c.id == import_id) & (imports.c.status == "unfinished")
    values = counts.model_dump() | {"status": "done" if done else "unfinished"}
    if not connection.execute(update(imports).where(running).values(values)).rowcount:
        raise Conflict("The import was undone before it finished.")


def forget_import(connection: Connection, import_id: int) -> None:
    """Drop the entry of an import that has no evidence."""
    connection.execute(delete(imports).where(imports.c.id == import_id))


def left_unfinished(connection: Connection, course_pk: int, job_id: str) -> int | None:
    """The import that an earlier run of this job began."""
    query = select(imports.c.id, imports.c.status).where(
        imports.c.course_pk == course_pk, imports.c.job_id == job_id
    )
    row = connection.execute(query).first()
    if row and row.status == "undone":
        raise Conflict("The import was undone before it finished.")
    return row.id if row else None


def undo_import(connection: Connection, caller: Caller, course_pk: int, import_id: int) -> int:
    """Remove an import's records, so that marks it regraded stand again. Gives their number."""
    lock_course(connection, course_pk)
    own = (imports.c.course_pk == course_pk) & (imports.c.id == import_id)
    entry = connection.execute(select(imports).where(own)).first() if 0 < import_id < 2**63 else None
    if entry is None or entry.status == "undone":
        raise NotFound(f"This course has no import {import_id} in force.")

    def brought(column: str, after: int) -> list[int]:
        query = select(evidence.c[column]).where(evidence.c.import_id == import_id).distinct()
        return [row for row in connection.scalars(query) if row is not None and row > after]

    new_students = brought("student_pk", entry.last_student_pk)
    new_questions = brought("question_pk", entry.last_question_pk)
    removed = remove_import(connection, caller, course_pk, import_id)
    _drop_unused_students(connection, new_students)
    _drop_unused_questions(connection, course_pk, new_questions)
    connection.execute(update(imports).where(own).values(status="undone"))
    return removed


def _newest(connection: Connection, table: Table, course_pk: int) -> int:
    return connection.scalar(select(func.max(table.c.id)).where(table.c.course_pk == course_pk)) or 0


def _drop_unused_students(connection: Connection, rows: list[int]) -> None:
    """A file imported by the wrong column, or into the wrong course, must leave no names behind."""
    aliases = students.alias()
    for some in chunks(rows):
        connection.execute(
            delete(students).where(
                students.c.id.in_(some),
                *(students.c[field].is_(None) for field in ("primary_id", "display_name", "section")),
                ~exists().where(aliases.c.primary_id == students.c.id),
                ~exists().where(evidence.c.student_pk == students.c.id),
            )
        )


def _drop_unused_questions(connection: Connection, course_pk: int, rows: list[int]) -> None:
    if not rows:
        return
    used = connection.scalars(
        select(evidence.c.question_pk).where(evidence.c.course_pk == course_pk).distinct()
    )
    unmapped = questions.c["items"].is_(None) & questions.c.parent.is_(None)
    for some in chunks(list(set(rows).difference(used))):
        connection.execute(delete(questions).where(questions.c.id.in_(some), unmapped))
