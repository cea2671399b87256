"""Who is calling, however they proved it, and which courses they reach in which role."""

from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

from sqlalchemy import ColumnElement, Connection, false, literal, select, true

from app.access.tables import key_courses, members
from app.errors import Forbidden, NotFound

KeyRole = Literal["admin", "teacher", "viewer", "lms", "feed", "monitor"]
CourseRole = Literal["owner", "teacher", "viewer"]
Role = Literal[KeyRole, CourseRole, "student"]

_INCLUDED: dict[Role, set[Role]] = {"owner": {"teacher", "viewer"}, "teacher": {"viewer"}}


class Caller(NamedTuple):
    """A key, a person or a student. A person's `role` and `sections` are those in the course at hand."""

    key_id: str | None
    name: str
    role: Role
    person_id: str | None = None
    sections: tuple[str, ...] | None = None  # None means all of them.
    student_pk: int | None = None
    course: str | None = None  # a student's only course

    @property
    def is_limited(self) -> bool:
        """Whether some of a course's students are hidden from this caller."""
        return self.sections is not None or self.student_pk is not None

    def may(self, *roles: Role) -> bool:
        """Whether the caller has one of these roles, or a role that includes it."""
        if self.role == "admin" or self.role in roles:
            return True
        # Keys have no owners among them, so a teacher's key for a whole course may delete it.
        if "owner" in roles and self.role == "teacher" and self.key_id and not self.is_limited:
            return True
        return not _INCLUDED.get(self.role, set()).isdisjoint(roles)

    def covers(self, sections: Collection[str] | None) -> bool:
        """Whether the caller sees every student whom someone limited to `sections` sees."""
        return not self.is_limited or (sections is not None and set(sections) <= set(self.sections or ()))


# Whoever can run a command against the database holds all of it already.
COMMAND_LINE = Caller(None, "command line", "admin")


def as_sections(stored: Collection[str] | None) -> tuple[str, ...] | None:
    return None if stored is None else tuple(stored)


def no_such_course(course: str) -> NotFound:
    """One answer for a course that is missing and one that is out of reach, so neither shows."""
    return NotFound(f"There is no course {course!r} that you can reach.")


def require_role(caller: Caller, roles: Collection[Role]) -> None:
    if not caller.may(*roles):
        allowed = " or ".join(dict.fromkeys(["admin", *roles]))
        raise Forbidden(f"This needs the role {allowed}, and your role is {caller.role}.")


def require_whole_course(caller: Caller) -> None:
    if caller.is_limited:
        raise Forbidden("This concerns the whole course, and you are limited to some of its sections.")


def within_reach(caller: Caller, course: ColumnElement[str], role: Role | None = None) -> ColumnElement[bool]:
    """The condition that the caller reaches `course`, a course's id, with `role` if one is given."""
    if caller.role == "admin":
        return true()
    if caller.person_id is not None:
        roles = [own for own in get_args(CourseRole) if not role or caller._replace(role=own).may(role)]
        theirs = (members.c.person_id == caller.person_id) & members.c.role.in_(roles)
        return course.in_(select(members.c.course).where(theirs))
    if role and not caller.may(role):
        return false()
    if caller.course is not None:
        return course == caller.course
    return course.in_(select(key_courses.c.course).where(key_courses.c.key_id == caller.key_id))


def reaches(connection: Connection, caller: Caller, course: str, role: Role | None = "teacher") -> bool:
    return bool(connection.scalar(select(within_reach(caller, literal(course), role))))


def find_in_course(connection: Connection, caller: Caller, course: str) -> Caller | None:
    """The caller with their role and sections in a course, or None if it is out of their reach."""
    if caller.person_id is None or caller.role == "admin":
        return caller if reaches(connection, caller, course, None) else None
    query = select(members).where(members.c.person_id == caller.person_id, members.c.course == course)
    member = connection.execute(query).first()
    return caller._replace(role=member.role, sections=as_sections(member.sections)) if member else None


def in_course(connection: Connection, caller: Caller, course: str, *roles: Role) -> Caller:
    """The guard's checks, for a course other than the one in the path."""
    there = find_in_course(connection, caller, course)
    if there is None:
        raise no_such_course(course)
    require_role(there, roles)
    return there
