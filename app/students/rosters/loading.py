"""Applying a roster. Ids on one row are one student; nothing else ever joins two."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, update

from app.access import audit
from app.access.callers import Caller
from app.access.limits import lifted
from app.courses.layouts import read_layouts, remember_layout
from app.courses.versions import lock_course
from app.errors import Invalid
from app.formats.roster import Roster, RosterEntry, RosterOptions, read_roster
from app.formats.sheets.people import name_words
from app.formats.sheets.sheet import Layout
from app.kit import times
from app.kit.db.database import Database
from app.kit.fields import ID_RULE, is_id
from app.students.aliases import join_ids
from app.students.directory import Student, find_students, student_rows
from app.students.erased import erased_ids
from app.students.limits import may_fill
from app.students.moves import move_students
from app.students.rosters.known import known_students, spell_sections
from app.students.rosters.schemas import Merge, RosterChange, Skipped
from app.students.rosters.tables import roster_changes, rosters
from app.students.tables import students


class Step(NamedTuple):
    entry: RosterEntry
    anchor: str  # the id that the row's other ids are joined to
    student: Student | None  # whom the anchor belongs to, unless it is new
    new_ids: list[str]
    other_students: dict[str, Student]  # each under one of their ids on this row

    @property
    def changes_something(self) -> bool:
        student, entry = self.student, self.entry
        if student is None or self.new_ids or self.other_students:
            return True
        return entry.name not in (None, student.display_name) or entry.section not in (None, student.section)


class Loaded(NamedTuple):
    change: RosterChange
    # For a preview. Unlike the change, they name students.
    layout: Layout
    steps: Sequence[Step]


def load_roster(
    database: Database,
    caller: Caller,
    course_pk: int,
    data: bytes,
    options: RosterOptions,
    *,
    dry_run: bool = False,
) -> Loaded:
    """Add the roster's students, join their ids and set their names and sections. Nobody is removed."""
    with database.read() as connection:
        known, memories = known_students(connection, course_pk), read_layouts(connection, course_pk, "roster")
    roster = read_roster(data, options, known=known, memories=memories)
    for entry in roster.entries:
        if not all(map(is_id, filter(None, (*entry.ids, entry.name, entry.section)))):
            raise Invalid(f"Row {entry.row} has an id, name or section that breaks this rule: {ID_RULE}.")
    if dry_run:
        with database.read() as connection:
            return _report(roster, *_plan(connection, course_pk, roster.entries), dry_run=True)

    def store(connection: Connection) -> Loaded:
        course = lock_course(connection, course_pk)
        steps, skipped = _plan(connection, course_pk, roster.entries)
        loaded = _report(roster, steps, skipped, dry_run=False)
        if changing := [step for step in steps if step.changes_something]:
            row = {
                "course_pk": course_pk,
                "at": times.now(),
                "key_name": caller.name,
                "sections": caller.sections,
            }
            row |= loaded.change.model_dump(include={"added", "updated"})
            loaded.change.id = connection.execute(insert(rosters).returning(rosters.c.id), row).scalar_one()
            changes = _apply(connection, course_pk, changing)
            connection.execute(insert(roster_changes).values(roster_id=loaded.change.id), changes)
        remember_layout(connection, course_pk, "roster", roster.sheet.to_remember())
        audit.record(connection, caller, "student.roster", course=course.id, detail=f"{len(steps)} students")
        return loaded

    return database.write(store)


def _plan(
    connection: Connection, course_pk: int, entries: Sequence[RosterEntry]
) -> tuple[list[Step], list[Skipped]]:
    ids = [name for entry in entries for name in entry.ids]
    known, erased = find_students(connection, course_pk, ids), erased_ids(connection, course_pk, ids)
    with lifted(connection):
        hidden = find_students(connection, course_pk, ids).keys() - known.keys()
    sections = spell_sections(connection, course_pk, (entry.section for entry in entries))
    claims = Counter(student for entry in entries for student in {known[n] for n in entry.ids if n in known})
    steps, skipped = [], []
    for entry in entries:
        matched: dict[Student, str] = {}
        for name in entry.ids:
            if name in known:
                matched.setdefault(known[name], name)
        entry = replace(entry, section=sections[entry.section])
        # The student under the row's first id is being renamed. Any other name means another person.
        renamed = known.get(entry.ids[0]) if entry.name else None
        names = {
            name_words(name)
            for name in (entry.name, *(s.display_name for s in matched if s != renamed))
            if name
        }
        may_place = may_fill(connection, entry.section) or (matched and not entry.section)
        if not erased.isdisjoint(entry.ids):
            reason = "The student was erased from this course."
        elif not may_place or not hidden.isdisjoint(entry.ids):
            reason = "The student is not in your sections."
        elif shared := [name for student, name in matched.items() if claims[student] > 1]:
            reason = f"Another row's id belongs to the same student as {shared[0]!r}. Split them first."
        elif len(names) > 1:
            reason = (
                "An id on this row belongs to a student with another name. If they are one, join them singly."
            )
        else:
            anchor, *others = matched.values() or entry.ids[:1]
            new_ids = [name for name in entry.ids if name not in known and name != anchor]
            steps.append(
                Step(entry, anchor, known.get(anchor), new_ids, {name: known[name] for name in others})
            )
            continue
        skipped.append(Skipped(row=entry.row, reason=reason))
    return steps, skipped


def _apply(connection: Connection, course_pk: int, steps: Sequence[Step]) -> list[dict[str, Any]]:
    """Gives the rows for `roster_changes`. `_plan` has kept only the steps that the caller may take."""
    with lifted(connection):
        aliases = {step.anchor: [*step.new_ids, *step.other_students] for step in steps}
        pks = student_rows(
            connection, course_pk, [*aliases, *(name for ids in aliases.values() for name in ids)]
        )
        join_ids(connection, course_pk, aliases)
        now = find_students(connection, course_pk, aliases)
        changes: list[dict[str, Any]] = []
        for entry, anchor, student, new_ids, _ in steps:
            name, section = now[anchor].display_name, now[anchor].section
            own: dict[str, Any] = {"student_pk": now[anchor].pk, "created": student is None, "joined": False}
            own |= {"name_before": name, "name_after": entry.name if entry.name != name else None}
            own |= {
                "section_before": section,
                "section_after": entry.section if entry.section != section else None,
            }
            changes.append(own)
            for alias in aliases[anchor]:
                changes.append(
                    dict.fromkeys(own)
                    | {"student_pk": pks[alias], "created": alias in new_ids, "joined": True}
                )
        set_names(connection, {c["student_pk"]: c["name_after"] for c in changes if c["name_after"]})
        move_students(
            connection, {c["student_pk"]: c["section_after"] for c in changes if c["section_after"]}
        )
    return changes


def set_names(connection: Connection, names: Mapping[int, str | None]) -> None:
    if rows := [{"pk": pk, "display_name": name} for pk, name in names.items()]:
        connection.execute(update(students).where(students.c.id == bindparam("pk")), rows)


def _report(roster: Roster, steps: Sequence[Step], skipped: list[Skipped], *, dry_run: bool) -> Loaded:
    added, changed = (
        sum(step.student is None for step in steps),
        sum(step.changes_something for step in steps),
    )
    unread = [
        Skipped(row=row, reason=reason if reason.endswith(".") else f"It is not a student: {reason}.")
        for row, reason in roster.sheet.skipped()
    ]
    change = RosterChange(
        dry_run=dry_run,
        id_columns=roster.id_columns,
        columns=roster.sheet.roles(),
        added=added,
        updated=changed - added,
        unchanged=len(steps) - changed,
        merged=[Merge(student=step.anchor, alias=alias) for step in steps for alias in step.other_students],
        skipped=sorted(unread + skipped, key=lambda entry: entry.row),
        notes=roster.sheet.notes,
    )
    return Loaded(change, roster.sheet.layout(), steps)
