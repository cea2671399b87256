"""Declaring several ids to be one student, and taking that back. Evidence keeps the id it came with.

A student's ids form a tree. `primary_id` names its root, and `joined_to` names each id's parent.
Removing an alias cuts off its subtree, which restores the student that the merge brought in.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.versions import lock_course
from app.errors import NotFound
from app.kit.db.database import chunks
from app.students.directory import Student, find_student, find_students, revise, student_rows
from app.students.tables import students

_CHANGED = students.c["primary_id", "joined_to", "display_name", "section"]


def merge(
    connection: Connection, caller: Caller, course_pk: int, name: str, aliases: Collection[str]
) -> Student:
    course = lock_course(connection, course_pk)
    join_ids(connection, course_pk, {name: aliases})
    audit.record(connection, caller, "student.merge", course=course.id, detail=f"{len(aliases)} ids")
    return find_student(connection, course_pk, name)


def join_ids(connection: Connection, course_pk: int, aliases_of: Mapping[str, Collection[str]]) -> None:
    """Join each alias, with the ids already joined to it, to its student. The course must be locked.

    New ids are created. A student who has no name or section takes the alias's.
    """
    pairs = [(name, alias) for name, aliases in aliases_of.items() for alias in aliases]
    pks = student_rows(connection, course_pk, dict.fromkeys(name for pair in pairs for name in pair))
    roots = {student.pk for student in find_students(connection, course_pk, pks).values()}
    rows, members = {}, defaultdict(list)
    for some in chunks(list(roots)):
        related = students.c.id.in_(some) | students.c.primary_id.in_(some)
        for row in connection.execute(select(students.c.id.label("pk"), *_CHANGED).where(related)):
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
        for field in ("display_name", "section"):
            rows[root][field] = rows[root][field] or rows[other][field]
        grown.add(root)
    if changed := [rows[pk] for root in grown for pk in members[root]]:
        connection.execute(update(students).where(students.c.id == bindparam("pk")), changed)
    revise(connection, grown)


def split(connection: Connection, caller: Caller, course_pk: int, name: str, alias: str) -> None:
    """Make an alias a student again, with the ids that came with it."""
    course = lock_course(connection, course_pk)
    student = find_student(connection, course_pk, name)
    query = select(*students.c["id", "name", "joined_to"]).where(students.c.primary_id == student.pk)
    family = connection.execute(query).all()
    leaving = [row.id for row in family if row.name == alias]
    if not leaving:
        raise NotFound(f"{alias!r} is not an alias of {student.id!r}.")
    for parent in leaving:  # A breadth-first search: the loop also visits what it appends.
        leaving.extend(row.id for row in family if row.joined_to == parent)
    connection.execute(update(students).where(students.c.id.in_(leaving[1:])).values(primary_id=leaving[0]))
    connection.execute(
        update(students).where(students.c.id == leaving[0]).values(primary_id=None, joined_to=None)
    )
    revise(connection, [student.pk, leaving[0]])
    audit.record(connection, caller, "student.split", course=course.id)
