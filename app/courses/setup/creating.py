"""Making a new course from a form, which must never replace a course or make the same one twice."""

import re
import unicodedata
from itertools import count
from typing import NamedTuple

from sqlalchemy import Connection, select

from app.access.callers import Caller, within_reach
from app.access.tables import key_courses
from app.courses.compiled import load_compiled
from app.courses.documents import COURSE_ID_RULE, put_course
from app.courses.schemas import CourseDocument
from app.courses.tables import courses
from app.errors import Conflict, Invalid
from app.kit import times
from app.kit.fields import is_course_id

# A second press of the button comes within this time. Last year's course of the same title is older.
_A_MOMENT = 600 * times.SECOND


class Created(NamedTuple):
    course_id: str
    is_repeat: bool = False


def create_course(
    connection: Connection,
    caller: Caller,
    document: CourseDocument,
    *,
    wanted_id: str | None = None,
    besides_pk: int | None = None,
) -> Created:
    """Store a checked document under the id that is wanted, or under a free one made from its title."""
    if wanted_id and not is_course_id(wanted_id):
        raise Invalid(COURSE_ID_RULE, errors=[{"field": "id", "detail": COURSE_ID_RULE}])
    recent = select(courses.c.id, courses.c.name).where(
        within_reach(caller, courses.c.name),
        ~courses.c.deleted,
        courses.c.id != besides_pk,
        courses.c.title == document.title,
        courses.c.clock > times.now() - _A_MOMENT,
    )
    for course_pk, course_id in connection.execute(recent).all():
        same_items = list(load_compiled(connection, course_pk).items.values()) == document.items
        if same_items and wanted_id in (None, course_id):
            return Created(course_id, is_repeat=True)
    course_id = wanted_id or _free_id(connection, caller, document.title or "")
    if connection.scalar(select(courses.c.id).where(courses.c.name == course_id)):
        raise _taken(course_id)
    put_new_course(connection, caller, course_id, document)
    return Created(course_id)


def put_new_course(connection: Connection, caller: Caller, course_id: str, document: CourseDocument) -> None:
    # Raising rolls back the replacement that `put_course` has made.
    if not put_course(connection, caller, course_id, document):
        raise _taken(course_id)


def _taken(course_id: str) -> Conflict:
    detail = f"There is a course {course_id!r} already. Choose another id."
    return Conflict(detail, errors=[{"field": "id", "detail": detail}])


def _free_id(connection: Connection, caller: Caller, title: str) -> str:
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9]+", letters))[:50] or "course"
    taken = set(connection.scalars(select(courses.c.name).where(courses.c.name.startswith(stem))))
    # A key can list a course before it exists, and its holder must not gain this one by coincidence.
    taken.update(
        connection.scalars(select(key_courses.c.course).where(key_courses.c.key_id != caller.key_id))
    )
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)
