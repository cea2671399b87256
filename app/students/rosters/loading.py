"""Applying a roster. Ids on one row are one student; nothing else ever joins two."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, update

from app.access import audit
from app.access.callers import Caller
from app.courses.versions import lock_course
from app.errors import Invalid
from app.formats.roster import Roster, RosterEntry, read_roster
from app.formats.sheets.grid import header_key
from app.kit.db.database import Database
from app.kit.fields import ID_RULE, is_id
from app.students.aliases import join_ids
from app.students.directory import Student, find_students, student_rows
from app.students.rosters.schemas import Merge, RosterChange, Skipped
from app.students.tables import students


class _Step(NamedTuple):
    entry: RosterEntry
    anchor: str  # the id that the row's other ids are joined to
    student: Student | None  # whom the anchor belongs to, unless it is new
    new_ids: list[str]
    other_students: dict[str, Student]  # each under one of their ids on this row


def load_roster(
    database: Database,
    caller: Caller,
    course_pk: int,
    data: bytes,
    *,
    site: str | None = None,
    dry_run: bool = False,
) -> RosterChange:
    """Add the roster's students, join their ids and set their names and sections. Nobody is removed."""
    roster = read_roster(data, site=site)
    for entry in roster.entries:
        if not all(map(is_id, filter(None, (*entry.ids, entry.name, entry.section)))):
            raise Invalid(f"Row {entry.row} has an id, name or section that breaks this rule: {ID_RULE}.")
    if dry_run:
        with database.read() as connection:
            return _report(roster, *_plan(connection, course_pk, roster.entries), dry_run=True)

    def store(connection: Connection) -> RosterChange:
        course = lock_course(connection, course_pk)
        steps, skipped = _plan(connection, course_pk, roster.entries)
        _apply(connection, course_pk, steps)
        audit.record(connection, caller, "student.roster", course=course.id, detail=f"{len(steps)} students")
        return _report(roster, steps, skipped, dry_run=False)

    return database.write(store)


def _plan(
    connection: Connection, course_pk: int, entries: Sequence[RosterEntry]
) -> tuple[list[_Step], list[Skipped]]:
    known = find_students(connection, course_pk, [name for entry in entries for name in entry.ids])
    claims = Counter(student for entry in entries for student in {known[n] for n in entry.ids if n in known})
    steps, skipped = [], []
    for entry in entries:
        matched: dict[Student, str] = {}
        for name in entry.ids:
            if name in known:
                matched.setdefault(known[name], name)
        # The student under the row's first id is being renamed. Any other name means another person.
        renamed = known.get(entry.ids[0]) if entry.name else None
        names = {
            _words(name) for name in (entry.name, *(s.display_name for s in matched if s != renamed)) if name
        }
        if shared := [name for student, name in matched.items() if claims[student] > 1]:
            reason = f"Another row's id belongs to the same student as {shared[0]!r}. Split them first."
            skipped.append(Skipped(row=entry.row, reason=reason))
        elif len(names) > 1:
            reason = (
                "An id on this row belongs to a student with another name. If they are one, join them singly."
            )
            skipped.append(Skipped(row=entry.row, reason=reason))
        else:
            anchor, *others = matched.values() or entry.ids[:1]
            new_ids = [name for name in entry.ids if name not in known and name != anchor]
            steps.append(
                _Step(entry, anchor, known.get(anchor), new_ids, {name: known[name] for name in others})
            )
    return steps, skipped


def _words(name: str) -> frozenset[str]:
    return frozenset(filter(None, map(header_key, re.split(r"[\s,]+", name))))


def _apply(connection: Connection, course_pk: int, steps: Sequence[_Step]) -> None:
    rows = student_rows(connection, course_pk, [step.anchor for step in steps])
    join_ids(connection, course_pk, {step.anchor: [*step.new_ids, *step.other_students] for step in steps})
    describe = update(students).where(students.c.id == bindparam("pk"))
    for field, column in (("name", "display_name"), ("section", "section")):
        if given := [
            {"pk": step.student.pk if step.student else rows[step.anchor], column: value}
            for step in steps
            if (value := getattr(step.entry, field))
        ]:
            connection.execute(describe, given)


def _report(roster: Roster, steps: Sequence[_Step], skipped: list[Skipped], *, dry_run: bool) -> RosterChange:
    added = sum(step.student is None for step in steps)
    unchanged = sum(
        student is not None
        and not (new_ids or other_students)
        and entry.name in (None, student.display_name)
        and entry.section in (None, student.section)
        for entry, _, student, new_ids, other_students in steps
    )
    unread = [Skipped(row=row, reason=reason) for row, reason in roster.skipped]
    return RosterChange(
        dry_run=dry_run,
        id_columns=list(roster.id_columns),
        added=added,
        updated=len(steps) - added - unchanged,
        unchanged=unchanged,
        merged=[Merge(student=step.anchor, alias=alias) for step in steps for alias in step.other_students],
        skipped=sorted(unread + skipped, key=lambda entry: entry.row),
    )
