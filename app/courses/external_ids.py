"""The LMS courses that a course is tied to. A tie brings that LMS course's students and marks."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select

from app.access import audit
from app.access.callers import Caller
from app.courses.tables import external_ids
from app.courses.versions import lock_course
from app.errors import Forbidden, name_some


def read_ties(connection: Connection, course_pk: int) -> list[str]:
    query = select(external_ids.c.external_id).where(external_ids.c.course_pk == course_pk)
    return list(connection.scalars(query.order_by(external_ids.c.position)))


def replace_ties(connection: Connection, caller: Caller, course_pk: int, wanted: Sequence[str]) -> None:
    """A teacher may keep or drop ties, and only an admin may add one. The course must be locked."""
    tied = set(read_ties(connection, course_pk))
    if caller.role != "admin" and (new := [name for name in wanted if name not in tied]):
        raise Forbidden(
            f"Only an admin can add {name_some(new)} to `external_ids`, since that brings an LMS course's "
            "students here. Ask one, or open masterymap from that course in the LMS."
        )
    _store(connection, course_pk, wanted)


def tie(connection: Connection, caller: Caller, course_pk: int, external_id: str) -> None:
    """Add a tie for an admin, or for someone whom the LMS has shown to teach that course."""
    course = lock_course(connection, course_pk)
    if external_id not in (tied := read_ties(connection, course_pk)):
        _store(connection, course_pk, [*tied, external_id])
        audit.record(connection, caller, "course.tie", course=course.id, detail=external_id)


def _store(connection: Connection, course_pk: int, names: Sequence[str]) -> None:
    connection.execute(delete(external_ids).where(external_ids.c.course_pk == course_pk))
    for position, name in enumerate(names):
        connection.execute(
            insert(external_ids), {"course_pk": course_pk, "position": position, "external_id": name}
        )
