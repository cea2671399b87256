"""Undoing an import. One short commit ends its force, and its rows are then deleted a few at a time."""

import time
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection, delete, exists, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.layouts import forget_layouts
from app.courses.tables import questions
from app.courses.versions import lock_course, renew_version
from app.errors import NotFound
from app.evidence import imported
from app.evidence.reading import newest_row, used_questions
from app.intake.files.history import find_import, profile_mark
from app.intake.files.tables import imports
from app.intake.inbox.log import Kind, count_arrivals
from app.jobs.tables import jobs
from app.kit import times
from app.kit.db.database import Database, chunks
from app.students.tables import students

_ROWS_AT_ONCE = 1000
# A lock does not go to whoever has waited longest, so other writers get in only while this one rests.
_REST_SECONDS = 0.003
# A command has no lease, so its import is known to be abandoned only by its age.
_LONGEST_COMMAND = times.DAY // 4


def undo_import(database: Database, caller: Caller, course_pk: int, import_id: int) -> int:
    """Take back an import's claims, so that those it outranked count again. Gives their number."""

    def withdraw(connection: Connection) -> None:
        course = lock_course(connection, course_pk)
        entry = find_import(connection, course_pk, import_id)
        if entry.status == "undone":
            raise NotFound(f"Import {import_id} has been undone already.")
        imported.withhold(connection, renew_version(connection, course), import_id)
        forget_layouts(connection, course_pk, "results")  # A wrong role may be why it is undone.
        undone = {"status": "undone", "undone_at": times.now(), "undone_by": caller.name}
        connection.execute(update(imports).where(imports.c.id == import_id).values(undone))
        total = entry.accepted + entry.held + entry.duplicates + entry.regraded
        count_arrivals(
            connection, course_pk, source="file", counts={Kind("undone", "Their import was undone."): total}
        )
        audit.record(connection, caller, "evidence.undo_import", course=course.id, detail=f"{total} records")

    database.write(withdraw)
    removed = _clear(database, course_pk, import_id)
    # The fit needs numba, which a command that only lists or imports is spared.
    from app.mastery.calibration.starting import refit_soon

    refit_soon(database, course_pk)
    return removed


def take_back(database: Database, course_pk: int, import_id: int) -> None:
    """Leave no trace of an import that did not finish."""
    database.write(
        lambda connection: imported.withhold(connection, lock_course(connection, course_pk), import_id)
    )
    _clear(database, course_pk, import_id)


def clear_abandoned(database: Database) -> None:
    """Finish the work of undos and imports whose process died. Their claims are out of force meanwhile."""
    with database.read() as connection:
        under_way = exists().where(jobs.c.id == imports.c.job_id, jobs.c.status.in_(["queued", "running"]))
        is_recent = imports.c.job_id.is_(None) & (imports.c.at > times.now() - _LONGEST_COMMAND)
        query = select(*imports.c["course_pk", "id"]).where(imports.c.id.in_(imported.withheld(connection)))
        abandoned = connection.execute(
            query.where((imports.c.status == "undone") | ~(under_way | is_recent))
        ).all()
    for course_pk, import_id in abandoned:
        with suppress(NotFound):  # The course has been deleted.
            _clear(database, course_pk, import_id)


def _clear(database: Database, course_pk: int, import_id: int) -> int:
    """Delete a withheld import's claims, and the students and questions that only imports brought."""
    with database.read() as connection:
        ended = (imports.c.id == import_id) | (imports.c.status == "undone")
        query = select(*imports.c["last_student_pk", "last_question_pk", "profiles"])
        entries = connection.execute(query.where(imports.c.course_pk == course_pk, ended)).all()
    last_student_pk = min((entry.last_student_pk for entry in entries), default=2**62)
    last_question_pk = min((entry.last_question_pk for entry in entries), default=2**62)
    profiles = {mark for entry in entries for mark in entry.profiles or ()}
    question_pks: set[int] = set()

    def delete_some(connection: Connection) -> int:
        lock_course(connection, course_pk)
        deleted = imported.delete_claims(connection, import_id, limit=_ROWS_AT_ONCE)
        _drop_unused_students(connection, {pk for pk, _ in deleted if pk > last_student_pk}, profiles)
        question_pks.update(pk for _, pk in deleted if pk and pk > last_question_pk)
        return len(deleted)

    removed = 0
    while count := database.write(delete_some):
        removed += count
        time.sleep(_REST_SECONDS)
    # Searching the log for the questions takes long, so only newer rows are searched under the lock.
    with database.read() as connection:
        searched = newest_row(connection, course_pk)
        question_pks -= used_questions(connection, course_pk) if question_pks else set()
    database.write(
        partial(_end, course_pk=course_pk, import_id=import_id, unused=question_pks, searched=searched)
    )
    return removed


def _end(connection: Connection, *, course_pk: int, import_id: int, unused: set[int], searched: int) -> None:
    course = lock_course(connection, course_pk)
    unmapped = questions.c["items"].is_(None) & questions.c.parent.is_(None)
    for some in chunks(list(unused - used_questions(connection, course_pk, after=searched))):
        connection.execute(delete(questions).where(questions.c.id.in_(some), unmapped))
    connection.execute(delete(imports).where(imports.c.id == import_id, imports.c.status == "unfinished"))
    imported.release(connection, course, import_id)


def _drop_unused_students(connection: Connection, id_pks: Collection[int], profiles: Collection[int]) -> None:
    """A file imported by the wrong column, or into the wrong course, must leave no names behind."""
    aliases = students.alias()
    alone = select(*students.c["id", "display_name", "section"]).where(
        students.c.id.in_(imported.without_claims(connection, id_pks)),
        students.c.primary_id.is_(None),
        ~exists().where(aliases.c.primary_id == students.c.id),
    )
    if unused := [
        row.id for row in connection.execute(alone) if not any(row[1:]) or profile_mark(*row) in profiles
    ]:
        connection.execute(delete(students).where(students.c.id.in_(unused)))
