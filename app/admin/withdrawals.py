"""What a restore must not undo: a backup brings back data, and never access or an erased student."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, delete, insert, select, update

from app.access import members
from app.access.callers import COMMAND_LINE
from app.access.tables import audit_log, key_courses, people, student_tokens
from app.access.tables import members as member_rows
from app.admin.privacy import erase_within
from app.admin.schema import whole_schema
from app.courses.tables import courses
from app.intake.lms.tables import lms_links
from app.intake.moodle import sites
from app.intake.moodle.tables import moodle_sites
from app.jobs.tables import jobs
from app.kit.db.database import upsert
from app.lti import contexts, platforms
from app.lti.tables import platforms as lti_platforms
from app.students import aliases
from app.students.directory import find_students
from app.students.erased import erased_ids
from app.students.tables import erasures, students

# These say who may come in, whatever the course. They keep the rows that they had before the restore.
_KEPT = (
    "keys", "people", "identities", "invitations", "account_links", "password_tries",
    "lti_platforms", "lti_registration_links", "lti_used_nonces", "moodle_sites",
)  # fmt: skip

Rows = list[dict[str, Any]]


class Present(NamedTuple):
    """The database just before a restore."""

    courses: set[tuple[int, str]]
    rows: dict[Table, Rows]


def read_present(backup: Connection, target: Connection) -> Present | None:
    """None unless the target has gone on from this backup, as it has not in a move to another database."""
    entries = select(*audit_log.c["id", "at", "action"])
    last = backup.execute(entries.order_by(audit_log.c.id.desc()).limit(1)).first()
    if last is None or target.execute(entries.where(audit_log.c.id == last.id)).first() != last:
        return None
    tables = [*_kept_tables(), key_courses, member_rows, student_tokens, erasures, lms_links]
    return Present(_courses(target), {table: _rows(target, table) for table in tables})


def keep_withdrawals(connection: Connection, present: Present) -> None:
    """Call it once the backup's rows are in place."""
    _end_lms_links(connection, present)
    connection.execute(update(people).values(email=None))  # Two people may have swapped addresses.
    for table in _kept_tables():
        _drop_those_gone(connection, table, present.rows[table])
        statement = upsert(connection, table)
        if present.rows[table]:
            news = {column.key: statement.excluded[column.key] for column in table.c}
            saved = statement.on_conflict_do_update(index_elements=table.primary_key, set_=news)
            connection.execute(saved, present.rows[table])
    _drop_those_gone(connection, student_tokens, present.rows[student_tokens])

    restored = _courses(connection)
    # A course that was deleted since has only the backup to say who belongs to it.
    revived = {name for _, name in restored - present.courses}
    for table in (key_courses, member_rows):
        connection.execute(delete(table).where(table.c.course.not_in(revived)))
        if rows := [row for row in present.rows[table] if row["course"] not in revived]:
            connection.execute(insert(table), rows)
    for _, name in present.courses - restored:
        if name not in revived:
            members.course_deleted(connection, name)
    for course_pk, _ in restored & present.courses:
        if rows := [row for row in present.rows[erasures] if row["course_pk"] == course_pk]:
            _erase_again(connection, course_pk, rows)


def _end_lms_links(connection: Connection, present: Present) -> None:
    """A link lets an LMS course's teachers in, so one that has been ended stays so."""
    for table, remove in ((lti_platforms, platforms.remove_platform), (moodle_sites, sites.remove_site)):
        for gone in set(connection.scalars(select(table.c.id))) - {row["id"] for row in present.rows[table]}:
            remove(connection, COMMAND_LINE, gone)
    same = {course_pk for course_pk, _ in _courses(connection) & present.courses}
    linked = {(row["course_pk"], row["kind"]) for row in present.rows[lms_links]}
    for link in _rows(connection, lms_links):
        if link["course_pk"] in same and (link["course_pk"], link["kind"]) not in linked:
            end = contexts.unlink_course if link["kind"] == "lti-roster" else sites.disconnect
            end(connection, COMMAND_LINE, link["course_pk"])


def _erase_again(connection: Connection, course_pk: int, remembered: Rows) -> None:
    forget = delete(erasures).where(erasures.c.course_pk == course_pk)
    connection.execute(forget)
    connection.execute(insert(erasures), remembered)
    names = connection.scalars(select(students.c.name).where(students.c.course_pk == course_pk)).all()
    erased = erased_ids(connection, course_pk, names)
    connection.execute(forget)
    if erased:  # A job that was under way may hold a file that names them.
        connection.execute(delete(jobs).where(jobs.c.course_pk == course_pk))
    for name in sorted(erased):
        if student := find_students(connection, course_pk, [name]).get(name):
            if student.id not in erased:  # The backup holds a mistaken merge with another child.
                aliases.split(connection, COMMAND_LINE, course_pk, student.id, name)
            erase_within(connection, COMMAND_LINE, course_pk, name)
    connection.execute(forget)
    connection.execute(insert(erasures), remembered)


def _drop_those_gone(connection: Connection, table: Table, present: Rows) -> None:
    key = [column.key for column in table.primary_key]
    there = {tuple(row[name] for name in key) for row in present}
    for values in connection.execute(select(*table.primary_key)).all():
        if tuple(values) not in there:
            connection.execute(delete(table).filter_by(**dict(zip(key, values, strict=True))))


def _kept_tables() -> list[Table]:
    return [table for table in whole_schema().sorted_tables if table.name in _KEPT]


def _courses(connection: Connection) -> set[tuple[int, str]]:
    return {(row.id, row.name) for row in connection.execute(select(*courses.c["id", "name"]))}


def _rows(connection: Connection, table: Table) -> Rows:
    return [dict(zip(table.c.keys(), row, strict=True)) for row in connection.execute(select(table))]
