"""Each student's overlay: stored, and brought up to date from the log whenever it is read."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection, bindparam, exists, select

from app.courses.compiled import CompiledCourse
from app.evidence.reading import TRAIL_ROWS, Trail, query_trails, read_trails
from app.evidence.tables import evidence
from app.kit.db.database import Database, chunks, upsert
from app.learner.model import Overlay
from app.mastery.histories import read_histories
from app.mastery.tables import overlays
from app.students.directory import OWNER
from app.students.moves import periods
from app.students.tables import past_sections, students

# Folding in this many records costs less than the commit that would save the result.
_MOST_UNSAVED = 32

_HOLDS = (overlays.c.version == bindparam("version")) & (overlays.c.revision == students.c.revision)
_STORED = (
    select(students.c.id, students.c.revision, overlays.c.last_row, overlays.c.data)
    .add_columns(
        students.c.section, exists().where(past_sections.c.student_pk == students.c.id).label("moved")
    )
    .outerjoin(overlays, (overlays.c.student_pk == students.c.id) & _HOLDS)
    .where(students.c.id.in_(bindparam("owners", expanding=True)))
)
_COVERED = (
    select(overlays.c.last_row).where(overlays.c.student_pk == OWNER).correlate(students).scalar_subquery()
)
_NEWER_ROWS = TRAIL_ROWS.where(evidence.c.id > _COVERED)


def load_overlays(
    database: Database,
    connection: Connection,
    compiled: CompiledCourse,
    student_pks: Sequence[int],
    *,
    since: int | None = None,
    until: int | None = None,
) -> list[Overlay]:
    """Overlays that reflect every record that `connection`, one of `database.read()`, can see.

    With `since` or `until`, only the records of that stretch count.
    """
    if since is not None:
        histories = read_histories(connection, compiled, student_pks, since=since, until=until)
        return [compiled.model.overlay(*history) for history in histories]
    current: dict[int, Overlay] = {}
    unsaved: list[dict[str, Any]] = []
    for some in chunks(student_pks, 200):
        current |= _bring_up_to_date(connection, compiled, some, unsaved)
    if unsaved:
        database.write_later(partial(_save, rows=unsaved))
    if until is not None:
        later = [student_pk for student_pk, overlay in current.items() if overlay.last_at > until]
        for student_pk, history in zip(
            later, read_histories(connection, compiled, later, until=until), strict=True
        ):
            current[student_pk] = compiled.model.overlay(*history)
    return [current[student_pk] for student_pk in student_pks]


def _bring_up_to_date(
    connection: Connection,
    compiled: CompiledCourse,
    student_pks: Sequence[int],
    unsaved: list[dict[str, Any]],
) -> dict[int, Overlay]:
    model, version = compiled.model, compiled.course.version
    stored = {row.id: row for row in connection.execute(_STORED, {"owners": student_pks, "version": version})}
    current: dict[int, Overlay] = {}
    moves = periods(connection, [student_pk for student_pk, row in stored.items() if row.moved])
    sections = {pk: (row.section, moves.get(pk, ())) for pk, row in stored.items()}

    def save(student_pk: int, trail: Trail) -> None:
        stamp = {"student_pk": student_pk, "version": version, "revision": stored[student_pk].revision}
        unsaved.append(stamp | {"last_row": int(trail.rows.max()), "data": current[student_pk].data})

    if holding := [pk for pk, row in stored.items() if row.data and Overlay(row.data).is_current]:
        newer = query_trails(connection, compiled, _NEWER_ROWS, holding)
        for student_pk, trail in zip(holding, newer, strict=True):
            overlay = Overlay(stored[student_pk].data)
            if len(trail.rows) == 0:
                current[student_pk] = overlay
            elif overlay.can_take(trail.records):
                current[student_pk] = model.overlay(trail.records, *sections[student_pk], start=overlay)
                if len(trail.rows) > _MOST_UNSAVED:
                    save(student_pk, trail)
    stale = [student_pk for student_pk in stored if student_pk not in current]
    for student_pk, trail in zip(stale, read_trails(connection, compiled, stale), strict=True):
        current[student_pk] = model.overlay(trail.records, *sections[student_pk])
        if len(trail.rows):
            save(student_pk, trail)
    return current


def _save(connection: Connection, *, rows: list[dict[str, Any]]) -> None:
    """Skip students who were erased meanwhile. An outdated row is harmless, because its stamp shows it."""
    statement = upsert(connection, overlays)
    news = {name: statement.excluded[name] for name in ("version", "revision", "last_row", "data")}
    for some in chunks(sorted(rows, key=lambda row: row["student_pk"])):
        alive = select(students.c.id).where(students.c.id.in_([row["student_pk"] for row in some]))
        present = set(connection.scalars(alive.with_for_update(read=True, key_share=True, skip_locked=True)))
        if kept := [row for row in some if row["student_pk"] in present]:
            connection.execute(
                statement.on_conflict_do_update(index_elements=overlays.primary_key, set_=news), kept
            )
