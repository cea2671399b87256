"""Finding, making and listing the students of a course."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.versions import lock_course
from app.errors import NotFound
from app.kit.db.database import chunks
from app.kit.paging import EVERYTHING, Page, read_page
from app.students.schemas import Profile, StudentDocument
from app.students.tables import students


class Student(NamedTuple):
    """A student under their primary id. `pk` is the row number."""

    pk: int
    id: str
    display_name: str | None
    section: str | None


_COLUMNS = ("id", "name", "display_name", "section")
# The primary row of the student that a row belongs to.
OWNER = func.coalesce(students.c.primary_id, students.c.id)
_IS_PRIMARY = students.c.primary_id.is_(None)

_primary = students.alias("primary_row")
_IS_NAMED = (students.c.course_pk == bindparam("course")) & students.c.name.in_(
    bindparam("names", expanding=True)
)
_ROWS = select(students.c.name, students.c.id).where(_IS_NAMED)
_OWNERS = (
    select(students.c.name, *_primary.c[_COLUMNS]).join(_primary, _primary.c.id == OWNER).where(_IS_NAMED)
)


def find_students(connection: Connection, course_pk: int, names: Collection[str]) -> dict[str, Student]:
    """The student that each known id belongs to."""
    return {
        row[0]: Student(*row[1:])
        for some in chunks(list(names))
        for row in connection.execute(_OWNERS, {"course": course_pk, "names": some})
    }


def find_student(connection: Connection, course_pk: int, name: str) -> Student:
    if student := find_students(connection, course_pk, [name]).get(name):
        return student
    raise NotFound(f"This course has no student {name!r}.")


def student_rows(connection: Connection, course_pk: int, names: Collection[str]) -> dict[str, int]:
    """The row of each id itself, alias or not, made if it is new. The course must be locked."""
    rows: dict[str, int] = {}
    for some in chunks(list(names)):
        rows.update(connection.execute(_ROWS, {"course": course_pk, "names": some}).all())
    if new := [{"course_pk": course_pk, "name": name} for name in names if name not in rows]:
        made = connection.execute(insert(students).returning(students.c.name, students.c.id), new)
        rows.update(made.all())
    return rows


def list_students(
    connection: Connection, course_pk: int, *, section: str | None = None, page: Page = EVERYTHING
) -> tuple[list[Student], str | None]:
    """Students in the order of their ids, and the next cursor. Without `page`, all of them."""
    query = select(*students.c[_COLUMNS]).where(students.c.course_pk == course_pk, _IS_PRIMARY)
    if section is not None:
        query = query.where(students.c.section == section)
    rows, cursor = read_page(connection, query, by=students.c.name, page=page)
    return [Student(*row) for row in rows], cursor


def list_sections(connection: Connection, course_pk: int) -> list[str]:
    query = select(students.c.section).where(students.c.course_pk == course_pk, _IS_PRIMARY)
    return sorted(filter(None, connection.scalars(query.distinct())))


def describe_students(connection: Connection, listed: Sequence[Student]) -> list[StudentDocument]:
    aliases = defaultdict(list)
    for some in chunks([student.pk for student in listed]):
        query = select(students.c.primary_id, students.c.name).where(students.c.primary_id.in_(some))
        for owner, name in connection.execute(query.order_by(students.c.name)):
            aliases[owner].append(name)
    return [
        StudentDocument(id=s.id, display_name=s.display_name, section=s.section, aliases=aliases[s.pk])
        for s in listed
    ]


def save_profile(
    connection: Connection, caller: Caller, course_pk: int, name: str, profile: Profile
) -> Student:
    """Set the fields that `profile` gives, making the student if the id is new."""
    course = lock_course(connection, course_pk)
    student_rows(connection, course_pk, [name])
    student = find_student(connection, course_pk, name)
    if given := profile.model_dump(exclude_unset=True):
        connection.execute(update(students).where(students.c.id == student.pk).values(given))
    audit.record(connection, caller, "student.save", course=course.id)
    return student._replace(**given)


def revise(connection: Connection, rows: Collection[int]) -> None:
    """Note that the past of these rows' students has changed, which outdates their overlays."""
    counted = update(students).values(revision=students.c.revision + 1)
    for some in chunks(list(rows)):
        owners = list(connection.scalars(select(OWNER).where(students.c.id.in_(some))))
        connection.execute(counted.where(students.c.id.in_(owners)))
