"""Who belongs to a course, in which role, and for which sections."""

from sqlalchemy import Connection, delete, select

from app.access import audit, keys
from app.access.callers import Caller
from app.access.people import get_person, read_person
from app.access.schemas import CourseMembership, Member, MemberPage, Membership
from app.access.tables import invitations, key_courses, members, people
from app.errors import Conflict, NotFound
from app.kit.db.database import upsert
from app.kit.paging import Page, read_page


def list_members(connection: Connection, course: str, *, page: Page) -> MemberPage:
    query = select(*people.c["id", "name", "email"], *members.c["role", "sections"]).join_from(
        people, members
    )
    rows, cursor = read_page(connection, query.where(members.c.course == course), by=people.c.id, page=page)
    return MemberPage(members=[Member(**row._asdict()) for row in rows], next=cursor)


def memberships_of(connection: Connection, person_id: str) -> list[CourseMembership]:
    return read_person(connection, person_id).courses


def set_member(
    connection: Connection, caller: Caller, course: str, person_id: str, membership: Membership
) -> None:
    """Give a person a role in a course, in place of any that they had."""
    person = get_person(connection, person_id, lock=True)
    if membership.role != "owner":
        _end_ownership(connection, caller, course, person_id)
    values = {"role": membership.role, "sections": membership.sections}
    statement = upsert(connection, members).values(course=course, person_id=person_id, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=members.primary_key, set_=values))
    audit.record(connection, caller, "member.set", course=course, detail=f"{person.name}: {membership}")


def change_member(
    connection: Connection, caller: Caller, course: str, person_id: str, membership: Membership
) -> None:
    """`set_member`, for a caller who may add a person only by an invitation unless they are an admin."""
    held = select(members).filter_by(course=course, person_id=person_id).with_for_update()
    if caller.role != "admin" and connection.execute(held).first() is None:
        raise _no_member(person_id)
    set_member(connection, caller, course, person_id, membership)


def remove_member(connection: Connection, caller: Caller, course: str, person_id: str) -> None:
    _end_ownership(connection, caller, course, person_id)
    if not connection.execute(delete(members).filter_by(course=course, person_id=person_id)).rowcount:
        raise _no_member(person_id)
    audit.record(
        connection, caller, "member.remove", course=course, detail=get_person(connection, person_id).name
    )


def course_created(connection: Connection, caller: Caller, course: str) -> None:
    """Give a new course to its creator.

    An admin may list an id on keys before its course exists. That holds if an admin or one of those keys
    creates the course. Anyone else merely chose the same id, and their students are not those keys' business.
    """
    if caller.role != "admin":
        keys.unlist_unless_among(connection, caller, course)
    if caller.person_id is not None:
        set_member(connection, caller, course, caller.person_id, Membership(role="owner"))
    elif caller.key_id is not None and caller.role != "admin":
        keys.grant(connection, key_id=caller.key_id, course=course)


def course_deleted(connection: Connection, course: str) -> None:
    """End every right to the id, so that none carries over to a later course."""
    for table in (key_courses, members, invitations):
        connection.execute(delete(table).where(table.c.course == course))


def _end_ownership(connection: Connection, caller: Caller, course: str, person_id: str) -> None:
    owners = select(members.c.person_id).filter_by(course=course, role="owner").with_for_update()
    if caller.role == "owner" and connection.scalars(owners).all() == [person_id]:
        raise Conflict("A course needs an owner. Make a colleague an owner first.")
    # They have seen the invitations that they made, and could use one to come back.
    connection.execute(delete(invitations).filter_by(course=course, person_id=person_id))


def _no_member(person_id: str) -> NotFound:
    return NotFound(f"This course has no member {person_id!r}.")
