"""Invitations: single-use links that bring a person in, or into a course.

An invitation gives its rights to whoever holds the link, and never to an account because of its address.
Nobody has checked the addresses of accounts, since no mail is sent.
"""

from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from app.access import audit, members, people, tables
from app.access.account_links import dead_link
from app.access.callers import COMMAND_LINE, Caller, in_course, no_such_course, require_role
from app.access.schemas import CourseMembership, Invitation, InvitationPage, InvitationRequest, NewLink
from app.access.secrets import digest, new_id, new_secret
from app.access.tables import course_ids, invitations
from app.errors import Forbidden, NotFound
from app.kit import times
from app.kit.paging import Page, read_page

LIFETIME = 7 * times.DAY
_FIRST = "invitation.first_admin"


def invite(connection: Connection, caller: Caller, request: InvitationRequest, *, site: str) -> NewLink:
    """It replaces an earlier invitation of that address to that course."""
    membership = request.membership
    course = membership.course if membership else None
    if course is None or request.admin:
        require_role(caller, [])
    if course is not None:
        in_course(connection, caller, course, "owner")
        if not connection.execute(select(course_ids).where(course_ids.c.name == course)).first():
            raise no_such_course(course)
    connection.execute(delete(invitations).filter_by(email=request.email, course=course, admin=request.admin))
    rights = "admin" if request.admin else str(membership or "no course")
    audit.record(connection, caller, "invitation.create", course=course, detail=f"{request.email}: {rights}")
    row = {"email": request.email, "admin": request.admin, **(membership.model_dump() if membership else {})}
    return _insert(connection, row | {"key_id": caller.key_id, "person_id": caller.person_id}, site)


def invite_first_admin(connection: Connection, *, site: str) -> NewLink | None:
    """Only once for a database, since whoever can read a server's log could take the link."""
    if people.has_admin(connection) or audit.has_happened(connection, _FIRST):
        return None
    audit.record(connection, COMMAND_LINE, _FIRST)
    return _insert(connection, {"admin": True}, site)


def list_invitations(connection: Connection, *, course: str | None = None, page: Page) -> InvitationPage:
    query = select(invitations).where(invitations.c.expires_at > times.now())
    query = query if course is None else query.filter_by(course=course)
    rows, cursor = read_page(connection, query, by=invitations.c.id, page=page)
    return InvitationPage(invitations=list(map(_describe, rows)), next=cursor)


def withdraw(
    connection: Connection, caller: Caller, invitation_id: str, *, course: str | None = None
) -> None:
    """With `course`, only an invitation to that course."""
    chosen = delete(invitations).filter_by(id=invitation_id, **({"course": course} if course else {}))
    gone = connection.execute(chosen.returning(*invitations.c["course", "email"])).first()
    if gone is None:
        raise NotFound("That invitation has been used or withdrawn already.")
    audit.record(connection, caller, "invitation.withdraw", course=gone.course, detail=gone.email or "")


def find_invitation(connection: Connection, secret: str) -> Invitation:
    if found := _lasting(connection, digest=digest(secret)):
        return found[0]
    raise dead_link()


def invitations_to(connection: Connection, email: str) -> list[Invitation]:
    return _lasting(connection, email=email)


def accept(connection: Connection, invitation: Invitation, person_id: str) -> None:
    """Use an invitation up, and give its rights to a person with its address."""
    person = people.get_person(connection, person_id, lock=True)
    if person.email not in (None, invitation.email) and invitation.email is not None:
        raise Forbidden(
            f"This invitation is for {invitation.email}, and you are signed in as {person.email}."
        )
    if not connection.execute(delete(invitations).filter_by(id=invitation.id)).rowcount:
        raise dead_link()
    if invitation.admin:
        connection.execute(update(tables.people).filter_by(id=person_id).values(admin=True))
        connection.execute(delete(invitations).filter_by(email=None))  # There is a first admin now.
    caller, membership = people.as_caller(connection, person_id), invitation.membership
    audit.record(connection, caller, "invitation.accept", detail="admin" if invitation.admin else "")
    if membership is not None:
        owned = [own.course for own in members.memberships_of(connection, person_id) if own.role == "owner"]
        # An older invitation must not leave a course without its owner.
        if membership.course not in owned:
            members.set_member(connection, caller, membership.course, person_id, membership)


def _insert(connection: Connection, row: dict[str, Any], site: str) -> NewLink:
    secret, now = new_secret(), times.now()
    connection.execute(delete(invitations).where(invitations.c.expires_at <= now))
    connection.execute(
        insert(invitations), row | {"id": new_id(), "digest": digest(secret), "expires_at": now + LIFETIME}
    )
    return NewLink(link=f"{site}/join/{secret}", expires=now + LIFETIME)


def _lasting(connection: Connection, **match: str) -> list[Invitation]:
    query = select(invitations).filter_by(**match).where(invitations.c.expires_at > times.now())
    return list(map(_describe, connection.execute(query)))


def _describe(row: Row[*tuple[Any, ...]]) -> Invitation:
    membership = (
        CourseMembership(course=row.course, role=row.role, sections=row.sections) if row.course else None
    )
    return Invitation(
        id=row.id, email=row.email, admin=row.admin, membership=membership, expires=row.expires_at
    )
