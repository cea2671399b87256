"""The list of a course's imports, and each one's way from begun to done."""

import zlib
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, func, insert, select, true, update

from app.access.callers import Caller
from app.access.limits import limit_of
from app.courses.tables import questions
from app.courses.versions import Course, lock_course
from app.errors import Conflict, NotFound
from app.evidence import imported
from app.intake.files.schemas import Counts, ImportEntry, ImportPage, ImportReport
from app.intake.files.tables import imports
from app.jobs.work import Job
from app.kit import times
from app.kit.paging import Page, read_page
from app.students.tables import students

_ENTRY = imports.c[tuple(ImportEntry.model_fields)]
_UNDONE_EARLY = "The import was undone before it finished."


class StoredImport(NamedTuple):
    id: int
    quiz: str | None
    date: str
    key_name: str
    uploader: str | None
    answers: int
    last_at: datetime | None  # the time of its latest answer, if that is known


def list_imports(connection: Connection, course_pk: int, *, page: Page) -> ImportPage:
    query = select(*_ENTRY).where(imports.c.course_pk == course_pk, _within_limit(connection, course_pk))
    rows, cursor = read_page(connection, query, by=imports.c.id, page=page, newest_first=True)
    entries = [
        ImportEntry(**row._asdict() | {name: _time(row._mapping[name]) for name in ("at", "undone_at")})
        for row in rows
    ]
    return ImportPage(imports=entries, next=cursor)


def find_import(connection: Connection, course_pk: int, import_id: int) -> Row[*tuple[Any, ...]]:
    own = (
        (imports.c.course_pk == course_pk)
        & (imports.c.id == import_id)
        & _within_limit(connection, course_pk)
    )
    if 0 < import_id < 2**63 and (row := connection.execute(select(imports).where(own)).first()):
        return row
    raise NotFound(f"This course has no import {import_id}.")


def read_report(connection: Connection, course_pk: int, import_id: int) -> ImportReport:
    """The report that an import gave when it ended."""
    if report := find_import(connection, course_pk, import_id).report:
        return ImportReport.model_validate(report)
    raise NotFound(
        f"Import {import_id} has no report: it did not finish, came before reports were kept, "
        "or had a student who has since been erased."
    )


def imports_in_force(connection: Connection, course_pk: int) -> dict[int, StoredImport]:
    """Every teacher's, oldest first."""
    answers = imports.c.accepted + imports.c.held + imports.c.duplicates + imports.c.regraded
    columns = [*imports.c["id", "quiz", "at", "key_name", "uploader"], answers, imports.c.last_at]
    query: Select[*tuple[Any, ...]] = select(*columns).where(
        imports.c.course_pk == course_pk, imports.c.status == "done"
    )
    return {
        number: StoredImport(
            number, quiz, f"{times.to_datetime(at):%Y-%m-%d}", name, uploader, total, _time(last)
        )
        for number, quiz, at, name, uploader, total, last in connection.execute(query.order_by(imports.c.id))
    }


def former_titles(connection: Connection, course_pk: int) -> dict[str, str]:
    """The item that each title meant when a file last had marks on it."""
    query = select(imports.c.titles).where(imports.c.course_pk == course_pk, imports.c.titles.is_not(None))
    return {
        title: item
        for titles in connection.scalars(query.order_by(imports.c.id))
        for title, item in titles.items()
    }


def uploader_of(caller: Caller) -> str:
    """Unlike a name, this differs between any two teachers."""
    return f"{caller.key_id or ''}/{caller.person_id or ''}"


def begin_import(connection: Connection, *, job: Job, format: str, quiz: str | None) -> int:
    assert job.course_pk is not None
    course, caller = lock_course(connection, job.course_pk), job.caller
    row = {
        **{"course_pk": course.pk, "job_id": job.lease and job.lease.job_id, "at": times.now()},
        **{"key_name": caller.name, "uploader": uploader_of(caller), "sections": caller.sections},
        **{"file_name": job.arguments["file_name"], "format": format, "quiz": quiz, "status": "unfinished"},
        "last_student_pk": _newest(connection, students, course.pk),
        "last_question_pk": _newest(connection, questions, course.pk),
        **Counts().model_dump(),
    }
    import_id: int = connection.execute(insert(imports).returning(imports.c.id), row).scalar_one()
    imported.withhold(connection, course, import_id)
    return import_id


def require_unfinished(connection: Connection, import_id: int) -> None:
    if connection.scalar(select(imports.c.status).where(imports.c.id == import_id)) != "unfinished":
        raise Conflict(_UNDONE_EARLY)


def finish_import(
    connection: Connection, course: Course, report: ImportReport, *, titles: Mapping[str, str]
) -> None:
    """Put an import in force. The course must be locked."""
    assert report.id is not None
    require_unfinished(connection, report.id)
    last_student_pk = find_import(connection, course.pk, report.id).last_student_pk
    new = select(*students.c["id", "display_name", "section"]).where(
        students.c.course_pk == course.pk, students.c.id > last_student_pk
    )
    values = report.model_dump(include=set(Counts.model_fields)) | {
        "status": "done",
        "report": report.model_dump(mode="json"),
        "last_at": report.last_at and times.to_microseconds(report.last_at),
        "titles": titles or None,
        "profiles": [profile_mark(*row) for row in connection.execute(new) if any(row[1:])] or None,
    }
    connection.execute(update(imports).where(imports.c.id == report.id).values(values))
    imported.release(connection, course, report.id)


def profile_mark(student_pk: int, display_name: str | None, section: str | None) -> int:
    """A checksum, by which an undo tells a profile that a file gave from one that a teacher has changed."""
    return zlib.crc32(f"{student_pk}\n{display_name}\n{section}".encode())


def begun_by(connection: Connection, course_pk: int, job_id: str) -> Row[*tuple[Any, ...]] | None:
    """The import that an earlier run of this job began."""
    query = select(*imports.c["id", "status", "report"]).where(
        imports.c.course_pk == course_pk, imports.c.job_id == job_id
    )
    row = connection.execute(query).first()
    if row and row.status == "undone":
        raise Conflict(_UNDONE_EARLY)
    return row


def _within_limit(connection: Connection, course_pk: int) -> ColumnElement[bool]:
    """A caller who is limited to sections sees only the imports that were made within those sections."""
    limit = limit_of(connection)
    if limit is None:
        return true()
    made = connection.execute(select(*imports.c["id", "sections"]).where(imports.c.course_pk == course_pk))
    return imports.c.id.in_(
        [row.id for row in made if row.sections and set(row.sections) <= set(limit.sections or ())]
    )


def _newest(connection: Connection, table: Table, course_pk: int) -> int:
    return connection.scalar(select(func.max(table.c.id)).where(table.c.course_pk == course_pk)) or 0


def _time(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else times.to_datetime(microseconds)
