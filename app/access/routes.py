from typing import Annotated

from fastapi import Body, Path, Query

from app.access import account_links, audit, invitations, keys, members, people
from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import api_router
from app.access.schemas import (
    AuditPage,
    InvitationPage,
    InvitationRequest,
    KeyChange,
    KeyPage,
    KeyRequest,
    MemberPage,
    Membership,
    NewKey,
    NewLink,
    PersonChange,
    PersonPage,
)
from app.kit.fields import CourseId, Id
from app.settings import Settings

router = api_router("/v1", "Keys")
people_router = api_router("/v1", "People")

CourseInPath = Annotated[str, Path(examples=["cpp"])]


@router.post("/keys", status_code=201)
def create_key(request: KeyRequest, database: Db, caller: CurrentCaller) -> NewKey:
    """Make a key. Unless it is an admin's, it reaches only the courses listed."""
    return database.write(lambda connection: keys.create_key(connection, caller, request))


@router.get("/keys")
def list_keys(database: Db, page: Paging) -> KeyPage:
    with database.read() as connection:
        return keys.list_keys(connection, page=page)


@router.put("/keys/{key}/courses", status_code=204)
def set_key_courses(
    key: str,
    courses: Annotated[list[CourseId], Body(max_length=10_000, examples=[["cpp", "algebra"]])],
    database: Db,
    caller: CurrentCaller,
) -> None:
    """Replace the list of courses that a key reaches."""
    database.write(lambda connection: keys.set_courses(connection, caller, key_id=key, courses=courses))


@router.patch("/keys/{key}", status_code=204)
def change_key(key: str, change: KeyChange, database: Db, caller: CurrentCaller) -> None:
    """Add or remove some of a key's courses, or set its sections."""
    database.write(lambda connection: keys.change_key(connection, caller, key, change))


@router.delete("/keys/{key}", status_code=204)
def revoke_key(key: str, database: Db, caller: CurrentCaller) -> None:
    """End a key, at once and on every replica."""
    database.write(lambda connection: keys.revoke_key(connection, caller, key))


@router.get("/audit")
def read_audit_log(
    database: Db,
    page: Paging,
    course: CourseId | None = None,
    by: Annotated[Id | None, Query(description="The id of a person or a key.")] = None,
) -> AuditPage:
    """Who changed keys, courses, models and evidence, newest first."""
    with database.read() as connection:
        return audit.list_entries(connection, course=course, by=by, page=page)


@people_router.get("/people")
def list_people(database: Db, page: Paging) -> PersonPage:
    """Everyone who has an account, with their roles in courses."""
    with database.read() as connection:
        return people.list_people(connection, page=page)


@people_router.patch("/people/{person}", status_code=204)
def change_person(person: str, change: PersonChange, database: Db, caller: CurrentCaller) -> None:
    database.write(lambda connection: people.change_person(connection, caller, person, change))


@people_router.delete("/people/{person}", status_code=204)
def remove_person(person: str, database: Db, caller: CurrentCaller) -> None:
    """End a person's account, roles and sign-ins, at once."""
    database.write(lambda connection: people.remove_person(connection, caller, person))


@people_router.post("/people/{person}/password-reset", status_code=201)
def reset_password(person: str, database: Db, caller: CurrentCaller) -> NewLink:
    """End a person's password and sign-ins, and give a link with which they choose a new one."""
    site = Settings().address("")
    return database.write(
        lambda connection: account_links.reset_password(connection, caller, person, site=site)
    )


@people_router.post("/invitations", status_code=201)
def invite(request: InvitationRequest, database: Db, caller: CurrentCaller) -> NewLink:
    """A link that lets its holder make an account, or brings their account into a course."""
    site = Settings().address("")
    return database.write(lambda connection: invitations.invite(connection, caller, request, site=site))


@people_router.get("/invitations")
def list_invitations(database: Db, page: Paging) -> InvitationPage:
    with database.read() as connection:
        return invitations.list_invitations(connection, page=page)


@people_router.delete("/invitations/{invitation}", status_code=204)
def withdraw_invitation(invitation: str, database: Db, caller: CurrentCaller) -> None:
    database.write(lambda connection: invitations.withdraw(connection, caller, invitation))


@people_router.get("/courses/{course}/members")
def list_members(course: CourseInPath, database: Db, page: Paging) -> MemberPage:
    with database.read() as connection:
        return members.list_members(connection, course, page=page)


@people_router.put("/courses/{course}/members/{person}", status_code=204)
def set_member(
    course: CourseInPath, person: str, membership: Membership, database: Db, caller: CurrentCaller
) -> None:
    """Give a person a role in this course, in place of any that they had."""
    database.write(lambda connection: members.set_member(connection, caller, course, person, membership))


@people_router.delete("/courses/{course}/members/{person}", status_code=204)
def remove_member(course: CourseInPath, person: str, database: Db, caller: CurrentCaller) -> None:
    database.write(lambda connection: members.remove_member(connection, caller, course, person))


router.routes.extend(people_router.routes)
