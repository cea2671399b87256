"""People, and the identities under which providers and LMSs know them."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from app.access import audit
from app.access.callers import Caller
from app.access.schemas import CourseMembership, Person, PersonChange, PersonPage
from app.access.secrets import new_id
from app.access.tables import account_links, identities, invitations, members, people
from app.errors import Conflict, NotFound
from app.kit import times
from app.kit.db.database import upsert
from app.kit.paging import Page, read_page


def create_person(connection: Connection, *, name: str, email: str | None = None) -> str:
    row = {"id": new_id(), "name": name, "email": email, "admin": False, "created_at": times.now()}
    if connection.scalar(upsert(connection, people).on_conflict_do_nothing().returning(people.c.id), row):
        return str(row["id"])
    raise Conflict(f"{email} has an account already. Sign in to it, and open the link again.")


def get_person(connection: Connection, person_id: str | None, *, lock: bool = False) -> Row[*tuple[Any, ...]]:
    query = select(people).where(people.c.id == person_id)
    if person := connection.execute(query.with_for_update(key_share=True) if lock else query).first():
        return person
    raise NotFound(f"There is no person {person_id!r}.")


def find_by_email(connection: Connection, email: str) -> Row[*tuple[Any, ...]] | None:
    return connection.execute(select(people).where(people.c.email == email)).first()


def as_caller(connection: Connection, person_id: str) -> Caller:
    """A person outside any course. Anyone may create one, as a teacher's key may."""
    person = get_person(connection, person_id)
    return Caller(None, person.name, "admin" if person.admin else "teacher", person.id)


def has_admin(connection: Connection) -> bool:
    return connection.execute(select(people.c.id).where(people.c.admin).limit(1)).first() is not None


def has_accounts(connection: Connection) -> bool:
    """Whether anyone has an address to sign in with."""
    return (
        connection.execute(select(people.c.id).where(people.c.email.is_not(None)).limit(1)).first()
        is not None
    )


def find_identity(connection: Connection, *, issuer: str, subject: str) -> str | None:
    """The id of the person whom `issuer` knows as `subject`."""
    query = select(identities.c.person_id).filter_by(issuer=issuer, subject=subject)
    person_id: str | None = connection.scalar(query)
    return person_id


def attach_identity(connection: Connection, person_id: str, *, issuer: str, subject: str) -> None:
    row = {"issuer": issuer, "subject": subject, "person_id": person_id}
    connection.execute(upsert(connection, identities).on_conflict_do_nothing(), row)
    if find_identity(connection, issuer=issuer, subject=subject) != person_id:
        raise Conflict("That account belongs to another person here.")
    audit.record(connection, as_caller(connection, person_id), "person.connect", detail=issuer)


def person_for_identity(connection: Connection, *, issuer: str, subject: str, name: str) -> str:
    """Find a person whom an LMS vouches for, or make one with no address and no rights."""
    person_id = find_identity(connection, issuer=issuer, subject=subject)
    if person_id is None:
        person_id = create_person(connection, name=name)
        attach_identity(connection, person_id, issuer=issuer, subject=subject)
    return person_id


def list_people(connection: Connection, *, page: Page, only: str | None = None) -> PersonPage:
    query = select(people) if only is None else select(people).where(people.c.id == only)
    rows, cursor = read_page(connection, query, by=people.c.id, page=page)
    listed = query.with_only_columns(people.c.id)
    courses, issuers = defaultdict(list), defaultdict(list)
    for row in connection.execute(select(members).where(members.c.person_id.in_(listed)).order_by("course")):
        courses[row.person_id].append(
            CourseMembership(course=row.course, role=row.role, sections=row.sections)
        )
    for row in connection.execute(select(identities).where(identities.c.person_id.in_(listed))):
        issuers[row.person_id].append(row.issuer)
    described = [
        Person(
            **row._asdict(),
            has_password=bool(row.password_hash),
            issuers=issuers[row.id],
            courses=courses[row.id],
        )
        for row in rows
    ]
    return PersonPage(people=described, next=cursor)


def read_person(connection: Connection, person_id: str | None) -> Person:
    return list_people(connection, page=Page(), only=get_person(connection, person_id).id).people[0]


def change_person(connection: Connection, caller: Caller, person_id: str, change: PersonChange) -> None:
    """Set the fields that `change` gives."""
    person, given = get_person(connection, person_id, lock=True), change.model_dump(exclude_none=True)
    if change.email not in (None, person.email) and find_by_email(connection, given["email"]):
        raise Conflict(f"{change.email} is another person's address.")
    if change.admin is False and person.admin:
        _refuse_for_self(caller, person_id)
        # They have seen the links that they made, and could use those to come back.
        connection.execute(delete(invitations).where(invitations.c.person_id == person_id))
        connection.execute(delete(account_links))
    if given:
        connection.execute(update(people).where(people.c.id == person_id).values(given))
        what = ", ".join(f"admin: {change.admin}" if field == "admin" else field for field in given)
        audit.record(connection, caller, "person.change", detail=f"{person.name} ({what})")


def remove_person(connection: Connection, caller: Caller, person_id: str) -> None:
    """Their sign-ins, roles, invitations and students' links go with them. Their courses stay."""
    _refuse_for_self(caller, person_id)
    person = get_person(connection, person_id, lock=True)
    if person.admin:
        connection.execute(delete(account_links))
    connection.execute(delete(people).where(people.c.id == person_id))
    audit.record(connection, caller, "person.remove", detail=person.name)


def _refuse_for_self(caller: Caller, person_id: str) -> None:
    if caller.person_id == person_id:
        raise Conflict("You cannot take away your own rights as an admin. Ask another admin.")
