"""Declaring several ids to be one student, and taking that back. Evidence keeps the id it came with.

A student's ids form a tree. `primary_id` names its root, and `joined_to` names each id's parent.
Removing an alias cuts off its subtree, which restores the student that the merge brought in.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from app.access import audit
from app.access.callers import Caller
from app.access.limits import limit_of
from app.courses.versions import lock_course
from app.errors import NotFound
from app.kit.db.database import chunks
from app.students.directory import Student, find_student, find_students, revise, student_rows
from app.students.tables import students

_BORROWED = {"display_name": "borrowed_name", "section": "borrowed_section"}
_IDS = select(
    students.c.id.label("pk"), *students.c["primary_id", "joined_to", *_BORROWED, *_BORROWED.values()]
)
_SAVE = update(students).where(students.c.id == bindparam("pk"))
_Row = dict[str, Any]


def merge(
    connection: Connection, caller: Caller, course_pk: int, name: str, aliases: Collection[str]
) -> Student:
    course = lock_course(connection, course_pk)
    join_ids(connection, course_pk, {name: aliases})
    audit.record(connection, caller, "student.merge", course=course.id, detail=f"{len(aliases)} ids")
    return find_student(connection, course_pk, name)


def join_ids(connection: Connection, course_pk: int, aliases_of: Mapping[str, Collection[str]]) -> None:
    """Join each alias, with the ids already joined to it, to its student. The course must be locked.

    New ids are created. A student who has no name or section borrows the alias's.
    """
    pairs = [(name, alias) for name, aliases in aliases_of.items() for alias in aliases]
    if limit_of(connection):  # A caller who is limited to sections can make an id only within one of them.
        for group in ([name, *aliases] for name, aliases in aliases_of.items()):
            section = next(
                (known.section for known in find_students(connection, course_pk, group).values()), None
            )
            student_rows(connection, course_pk, dict.fromkeys(group), section=section)
    pks = student_rows(connection, course_pk, dict.fromkeys(name for pair in pairs for name in pair))
    roots = {student.pk for student in find_students(connection, course_pk, pks).values()}
    rows, members = {}, defaultdict(list)
    for some in chunks(list(roots)):
        related = students.c.id.in_(some) | students.c.primary_id.in_(some)
        for row in connection.execute(_IDS.where(related)):
            rows[row.pk] = row._asdict()
            members[row.primary_id or row.pk].append(row.pk)
    grown: set[int] = set()
    for name, alias in pairs:
        root, other = (rows[pk]["primary_id"] or pk for pk in (pks[name], pks[alias]))
        if root == other:
            continue
        # Reverse the path from the alias to its old root, so that removing this alias undoes the merge.
        child, parent = pks[alias], pks[name]
        while child is not None:
            rows[child]["joined_to"], child, parent = parent, rows[child]["joined_to"], child
        for pk in members.pop(other):
            rows[pk]["primary_id"] = root
            members[root].append(pk)
        for field, borrowed in _BORROWED.items():
            if rows[other][field] and not rows[root][field]:
                rows[root] |= {field: rows[other][field], borrowed: True}
        grown.add(root)
    if changed := [rows[pk] for root in grown for pk in members[root]]:
        connection.execute(_SAVE, changed)
    revise(connection, grown)


def split(connection: Connection, caller: Caller, course_pk: int, name: str, alias: str) -> None:
    """Make an alias a student again, with the ids that came with it."""
    course = lock_course(connection, course_pk)
    student = find_student(connection, course_pk, name)
    family = (students.c.id == student.pk) | (students.c.primary_id == student.pk)
    rows = {row.pk: row._asdict() for row in connection.execute(_IDS.where(family).order_by(students.c.id))}
    named = select(students.c.id).where(students.c.primary_id == student.pk, students.c.name == alias)
    leaving = list(connection.scalars(named))
    if not leaving:
        raise NotFound(f"{alias!r} is not an alias of {student.id!r}.")
    for parent in leaving:  # A breadth-first search: the loop also visits what it appends.
        leaving.extend(pk for pk, row in rows.items() if row["joined_to"] == parent)
    gone = [rows.pop(pk) | {"primary_id": leaving[0]} for pk in leaving]
    gone[0] |= {"primary_id": None, "joined_to": None}
    staying = [rows.pop(student.pk), *rows.values()]
    _give_back(staying, gone)
    _give_back(gone, staying)
    connection.execute(_SAVE, staying + gone)
    revise(connection, [student.pk, leaving[0]])
    audit.record(connection, caller, "student.split", course=course.id)


def _give_back(own: Sequence[_Row], others: Sequence[_Row]) -> None:
    """After a split, drop what these ids borrowed from the others. The first of `own` is the primary id."""
    for field, borrowed in _BORROWED.items():
        values, theirs = (
            [row[field] for row in rows if row[field] and not row[borrowed]] for rows in (own, others)
        )
        for row in own:
            if row[borrowed] and row[field] in theirs and row[field] not in values:
                row.update({field: None, borrowed: False})
        if values and not own[0][field]:
            own[0].update({field: values[0], borrowed: True})
