"""Backup and restore. A backup is a SQLite database, whatever kind it was taken from."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, ColumnElement, Connection, Table, Text, cast, delete, func, insert, select, text

from app.access import audit
from app.access.callers import COMMAND_LINE
from app.access.tables import audit_log, keys
from app.admin import withdrawals
from app.admin.schema import whole_schema
from app.courses.tables import courses
from app.courses.versions import Course, renew_version
from app.errors import Conflict, Invalid
from app.grades.tables import grade_models
from app.jobs.purging import purge_or_queue
from app.kit.db.bulk import insert_rows
from app.kit.db.database import Database, driver
from app.kit.db.migrate import migrate

Progress = Callable[[float], None]
# Overlays are rebuilt from the log when next read, and people can sign in again.
_LEFT_OUT = ("overlays", "sign_ins")


def back_up(database: Database, path: Path, progress: Progress) -> None:
    """Copy one moment of a database, which may be in use. The file appears only once it is whole."""
    if path.exists():
        raise Conflict(f"{path} exists. Choose a new name, so that no earlier backup is lost.")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / "backup.db"
        with closing(Database(f"sqlite:///{draft}")) as backup, database.read() as source:
            if database.path:
                with closing(sqlite3.connect(draft)) as copy:
                    driver(source).backup(copy)
            else:
                migrate(backup)
                backup.write(lambda target: _copy(source, target, progress))
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode=DELETE")  # One file, which opens on read-only media.
        draft.rename(path)


def restore(database: Database, path: Path, progress: Progress, *, replace: bool) -> None:
    """Make a database hold what a backup holds, in one transaction. Servers may be running on it."""
    _check_backup(path)
    with tempfile.TemporaryDirectory() as folder:
        # An earlier release's backup needs migrating, and the file itself must stay as it is.
        copy = shutil.copyfile(path, Path(folder) / "backup.db")
        with closing(Database(f"sqlite:///{copy}")) as backup:
            migrate(backup)
            with backup.read() as source:
                database.write(lambda target: _replace_all(source, target, progress, replace=replace))
    purge_or_queue(database, COMMAND_LINE)


def _check_backup(path: Path) -> None:
    # A database in use keeps its latest commits in this second file.
    if (log := Path(f"{path}-wal")).exists() and log.stat().st_size:
        raise Invalid(f"{path} is a database in use, and not a backup. Run `masterymap backup` on it first.")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as connection:
            connection.execute("SELECT * FROM alembic_version, evidence LIMIT 1")
            whole = connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except sqlite3.DatabaseError:
        whole = False
    if not whole:
        raise Invalid(f"{path} is not a masterymap backup, or is damaged.")


def _replace_all(source: Connection, target: Connection, progress: Progress, *, replace: bool) -> None:
    tables = whole_schema().sorted_tables
    on_postgresql = target.dialect.name == "postgresql"
    if on_postgresql:
        # Reads go on. Courses come first, as they do in every other write.
        for table in (courses, *tables):
            target.execute(text(f'LOCK TABLE "{table.name}" IN EXCLUSIVE MODE'))
    if not replace and any(target.execute(select(t.c.id).limit(1)).first() for t in (courses, grade_models)):
        raise Conflict("The database holds courses or grade models. Pass --replace to discard them.")
    configured = target.execute(select(keys).where(keys.c.from_settings)).first()
    present = withdrawals.read_present(source, target)
    # The target's own audit log holds the backup's, and what was done since.
    kept = (audit_log.name,) if present else ()
    for table in reversed(tables):
        if table.name not in kept:
            target.execute(delete(table))
    _copy(source, target, progress, without=kept)
    # The admin key in force is the one in this deployment's settings, and not the backup's.
    if configured:
        target.execute(delete(keys).where(keys.c.from_settings | (keys.c.digest == configured.digest)))
        target.execute(insert(keys), configured._asdict())
    # A running server may yet save overlays that it derived from the discarded log.
    for course in target.execute(select(*courses.c["id", "name", "version", "content_version"])).all():
        renew_version(target, Course(*course))
    for table in tables:
        if on_postgresql and (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            target.execute(
                select(func.setval(sequence, func.greatest(func.max(column), func.nextval(sequence))))
            )
    if present:
        withdrawals.keep_withdrawals(target, present)
    audit.record(target, COMMAND_LINE, "database.restore")


def _copy(
    source: Connection, target: Connection, progress: Progress, *, without: tuple[str, ...] = ()
) -> None:
    tables = [table for table in whole_schema().sorted_tables if table.name not in _LEFT_OUT + without]
    total = sum(source.execute(select(func.count()).select_from(table)).scalar_one() for table in tables)
    copied = 0
    for table in tables:
        columns = [cast(column, Text) if isinstance(column.type, JSON) else column for column in table.c]
        query = select(*columns).order_by(*_parents_first(table))
        rows = source.execute(query.execution_options(yield_per=1 if table.name == "upload_parts" else 2000))
        for some in rows.partitions():
            insert_rows(target, list(table.c), some)
            copied += len(some)
            progress(copied / total)


def _parents_first(table: Table) -> list[ColumnElement[Any]]:
    """Rows that point to another row of their table, as aliases do, must follow it."""
    own = [key.parent.is_not(None) for key in table.foreign_keys if key.column.table is table]
    return [*own, *table.primary_key]
