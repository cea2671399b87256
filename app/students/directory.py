"""Finding, making and listing the students of a course. Those outside the caller's limit are unknown."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, update

from app.access import audit
from app.access.callers import Caller
from app.access.limits import limit_of
from app.courses.versions import lock_course
from app.errors import Conflict, Forbidden, NotFound
from app.kit import times
from app.kit.db.database import chunks
from app.kit.paging import EVERYTHING, Page, read_page
from app.students import moves
from app.students.erased import admit, erased_ids
from app.students.limits import may_fill, visible
from app.students.schemas import PastSection, Profile, StudentDocument
from app.students.tables import students


class Student(NamedTuple):
    """A student under their primary id. `pk` is the row number."""

    pk: int
    id: str
    display_name: str | None
    section: str | None
    left_at: int | None = None


_COLUMNS = ("id", "name", "display_name", "section", "left_at")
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
    query = _OWNERS if limit_of(connection) is None else _OWNERS.where(visible(connection))
    return {
        row[0]: Student(*row[1:])
        for some in chunks(list(names))
        for row in connection.execute(query, {"course": course_pk, "names": some})
    }


def find_student(connection: Connection, course_pk: int, name: str) -> Student:
    if student := find_students(connection, course_pk, [name]).get(name):
        return student
    raise no_such_student(name)


def no_such_student(name: str) -> NotFound:
    """One answer for a student who is missing and one who is out of reach, so neither shows."""
    return NotFound(f"This course has no student {name!r}.")


def own_student(connection: Connection, caller: Caller) -> tuple[int, Student]:
    """The `course_pk` and the student of a caller who is one."""
    if caller.student_pk is None:
        raise Forbidden("This page is for a student, who reaches it by their own link or from the LMS.")
    row = connection.execute(select(students).where(students.c.id == caller.student_pk)).first()
    if row and (student := find_students(connection, row.course_pk, [row.name]).get(row.name)):
        return row.course_pk, student
    raise NotFound("This link no longer works. Ask your teacher for a new one.")


def out_of_reach(connection: Connection, course_pk: int, names: Collection[str]) -> set[str]:
    """The ids for which a limited caller may store nothing: those of other students, and unknown ones."""
    if limit_of(connection) is None:
        return set()
    return set(names) - set(find_students(connection, course_pk, names))


def require_within_reach(connection: Connection, course_pk: int, names: Collection[str]) -> None:
    """The refusal quotes an id, so `names` must be ids that the caller sent."""
    if hidden := out_of_reach(connection, course_pk, names):
        raise no_such_student(min(hidden))


def student_rows(
    connection: Connection, course_pk: int, names: Collection[str], *, section: str | None = None
) -> dict[str, int]:
    """The row of each id itself, alias or not. A new id is made in `section`. The course must be locked."""
    rows: dict[str, int] = {}
    for some in chunks(list(names)):
        rows.update(connection.execute(_ROWS, {"course": course_pk, "names": some}).all())
    new = [{"course_pk": course_pk, "name": name, "section": section} for name in names if name not in rows]
    if out_of_reach(connection, course_pk, rows) or (new and not may_fill(connection, section)):
        # It quotes no id, since an id here may have come from a stored record and not from the caller.
        raise NotFound("That student is not in your sections.")
    if new and erased_ids(connection, course_pk, [name for name in names if name not in rows]):
        raise Conflict(
            "That student was erased from this course. A teacher can admit them again, by their id."
        )
    if new:
        made = connection.execute(insert(students).returning(students.c.name, students.c.id), new)
        rows.update(made.all())
    return rows


def family_rows(connection: Connection, student: Student) -> list[int]:
    """The rows of all of a student's ids."""
    return [student.pk, *connection.scalars(select(students.c.id).where(students.c.primary_id == student.pk))]


def list_students(
    connection: Connection,
    course_pk: int,
    *,
    section: str | None = None,
    at: int | None = None,
    leavers: bool = False,
    page: Page = EVERYTHING,
) -> tuple[list[Student], str | None]:
    """The class at the time `at`, or now, in the order of their ids, and the next cursor.

    Each has the section of that time. `leavers` adds those who had left by then.
    """
    query = select(*students.c["id", "name", "display_name"], moves.section_at(at), students.c.left_at)
    query = query.where(_in_class(connection, course_pk, at=at, leavers=leavers))
    if section is not None:
        query = query.where(moves.section_at(at) == section)
    rows, cursor = read_page(connection, query, by=students.c.name, page=page)
    return [Student(*row) for row in rows], cursor


def list_sections(
    connection: Connection, course_pk: int, *, at: int | None = None, leavers: bool = False
) -> list[str]:
    query = select(moves.section_at(at)).where(_in_class(connection, course_pk, at=at, leavers=leavers))
    return sorted(filter(None, connection.scalars(query.distinct())))


def all_section_names(connection: Connection) -> list[str]:
    """The sections of all courses, for an admin who limits a key."""
    return sorted(filter(None, connection.scalars(select(students.c.section).where(_IS_PRIMARY).distinct())))


def _in_class(
    connection: Connection, course_pk: int, *, at: int | None, leavers: bool
) -> ColumnElement[bool]:
    listed = (students.c.course_pk == course_pk) & _IS_PRIMARY & visible(connection)
    return listed if leavers else listed & moves.active_at(at)


def describe_students(connection: Connection, listed: Sequence[Student]) -> list[StudentDocument]:
    pks = [student.pk for student in listed]
    aliases, past = defaultdict(list), moves.periods(connection, pks)
    for some in chunks(pks):
        query = select(students.c.primary_id, students.c.name).where(students.c.primary_id.in_(some))
        for owner, name in connection.execute(query.order_by(students.c.name)):
            aliases[owner].append(name)
    return [
        StudentDocument(
            **student._asdict(),
            aliases=aliases[student.pk],
            active=student.left_at is None,
            past_sections=[PastSection(**period._asdict()) for period in past.get(student.pk, ())],
        )
        for student in listed
    ]


def save_profile(
    connection: Connection, caller: Caller, course_pk: int, name: str, profile: Profile
) -> Student:
    """Set the fields that `profile` gives, making the student if the id is new or was erased."""
    course, given = lock_course(connection, course_pk), profile.model_fields_set
    since = None if profile.since is None else times.to_microseconds(profile.since)
    if not (profile.section and may_fill(connection, profile.section)):
        require_within_reach(connection, course_pk, [name])
    admit(connection, course_pk, name)
    student_rows(connection, course_pk, [name], section=profile.section)
    student = find_student(connection, course_pk, name)
    if "display_name" in given:
        connection.execute(
            update(students).filter_by(id=student.pk).values(display_name=profile.display_name)
        )
    if "section" in given:
        moves.move_students(connection, {student.pk: profile.section}, since=since)
    if profile.active is not None:
        moves.set_active(connection, [student.pk], profile.active, since=since)
    audit.record(connection, caller, "student.save", course=course.id)
    return find_student(connection, course_pk, name)


def set_display_names(connection: Connection, names: Mapping[int, str]) -> None:
    """By `pk`. A name that is set is the student's own, so no split takes it away."""
    if rows := [{"pk": pk, "display_name": name, "borrowed_name": False} for pk, name in names.items()]:
        connection.execute(update(students).where(students.c.id == bindparam("pk")), rows)


def revise(connection: Connection, rows: Collection[int]) -> None:
    """Note that the past of these rows' students has changed, which outdates their overlays."""
    counted = update(students).values(revision=students.c.revision + 1)
    for some in chunks(list(rows)):
        owners = list(connection.scalars(select(OWNER).where(students.c.id.in_(some))))
        connection.execute(counted.where(students.c.id.in_(owners)))
