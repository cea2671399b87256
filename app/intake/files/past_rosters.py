"""Listing a course's rosters, and undoing one. It lies here as it must know who has answers."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, select

from app.access import audit
from app.access.callers import Caller
from app.access.limits import lifted
from app.courses.layouts import forget_layouts
from app.courses.versions import lock_course
from app.errors import NotFound
from app.evidence.imported import without_claims
from app.kit import times
from app.kit.db.database import chunks
from app.students.aliases import split
from app.students.limits import visible
from app.students.moves import ALWAYS, move_students
from app.students.rosters.loading import set_names
from app.students.rosters.schemas import RosterList, StoredRoster
from app.students.rosters.tables import roster_changes, rosters
from app.students.tables import students


def list_rosters(connection: Connection, caller: Caller, course_pk: int) -> RosterList:
    query = select(rosters).filter_by(course_pk=course_pk).order_by(rosters.c.id.desc()).limit(1000)
    rows = (row for row in connection.execute(query) if caller.covers(row.sections))
    return RosterList(
        rosters=[StoredRoster(**row._asdict() | {"at": times.to_datetime(row.at)}) for row in rows]
    )


def undo_roster(connection: Connection, caller: Caller, course_pk: int, roster_id: int) -> int:
    """Take back what a roster did, but for what has been changed since. Gives the number of students removed.

    A student who has answers stays.
    """
    course = lock_course(connection, course_pk)
    own = select(rosters).filter_by(course_pk=course_pk, id=roster_id)
    roster = connection.execute(own).first() if 0 < roster_id < 2**63 else None
    if roster is None or not caller.covers(roster.sections):
        raise NotFound(f"This course has no roster {roster_id}.")
    query = select(roster_changes, *students.c["name", "display_name", "section", "primary_id"]).join(
        students
    )
    changes = connection.execute(
        query.where(roster_changes.c.roster_id == roster_id, visible(connection))
    ).all()
    with lifted(connection):
        unused = {
            pk
            for some in chunks([c.student_pk for c in changes if c.created])
            for pk in without_claims(connection, some)
        }
        removed = _remove(connection, [c.student_pk for c in changes if c.joined and c.student_pk in unused])
        _restore_profiles(connection, changes, since=roster.at)
        for change in changes:
            if change.joined and change.primary_id and change.student_pk not in removed:
                split(connection, caller, course_pk, change.name, change.name)
        removed = _remove(connection, list(unused - removed))
    connection.execute(delete(rosters).filter_by(id=roster_id))
    forget_layouts(connection, course_pk, "roster")
    audit.record(
        connection, caller, "student.undo_roster", course=course.id, detail=f"{len(removed)} students"
    )
    return len(removed)


def _restore_profiles(
    connection: Connection, changes: Sequence[Row[*tuple[Any, ...]]], *, since: int
) -> None:
    set_names(
        connection,
        {c.student_pk: c.name_before for c in changes if c.name_after and c.name_after == c.display_name},
    )
    moved = [c for c in changes if c.section_after and c.section_after == c.section]
    move_students(
        connection, {c.student_pk: c.section_before for c in moved if c.section_before}, since=since
    )
    move_students(connection, {c.student_pk: None for c in moved if not c.section_before}, since=ALWAYS)


def _remove(connection: Connection, pks: Sequence[int]) -> set[int]:
    """Delete these ids, but for any that other ids have been joined to since."""
    others = students.alias()
    in_use = exists().where(others.c.primary_id == students.c.id)
    removed: set[int] = set()
    for some in chunks(pks):
        owners = select(students.c.primary_id).where(students.c.id.in_(some))
        held = set(connection.scalars(select(others.c.joined_to).where(others.c.primary_id.in_(owners))))
        free = students.c.id.in_([pk for pk in some if pk not in held]) & ~in_use
        removed.update(connection.scalars(delete(students).where(free).returning(students.c.id)))
    return removed
