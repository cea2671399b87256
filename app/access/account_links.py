"""Links to one person's account: a password reset, and the demo's way straight in."""

from typing import Literal

from sqlalchemy import Connection, delete, insert, select, update

from app.access import audit, people, sign_ins, tables
from app.access.callers import Caller
from app.access.schemas import NewLink
from app.access.secrets import digest, new_secret
from app.access.tables import account_links
from app.errors import Conflict, NotFound
from app.kit import times
from app.settings import Settings

# Each is also the first segment of its links' path.
Purpose = Literal["reset", "enter"]
LIFETIME = times.DAY


def dead_link() -> NotFound:
    return NotFound("This link has been used, has expired or has been withdrawn. Ask for a new one.")


def create_link(connection: Connection, person_id: str, purpose: Purpose) -> str:
    """Gives the secret. It replaces the person's last link for that purpose."""
    secret, which = new_secret(), {"person_id": person_id, "purpose": purpose}
    connection.execute(delete(account_links).filter_by(**which))
    row = {"digest": digest(secret), "expires_at": times.now() + LIFETIME}
    connection.execute(insert(account_links), row | which)
    return secret


def reset_password(connection: Connection, caller: Caller, person_id: str, *, site: str) -> NewLink:
    """End a person's password and sign-ins, and make a link with which they choose how to sign in.

    Their school account is disconnected too, since whoever took their password may have connected their own.
    """
    person = people.get_person(connection, person_id, lock=True)
    if person.email is None:
        raise Conflict(f"{person.name} has no address to sign in with. Give them one first.")
    if person_id == caller.person_id:
        raise Conflict("Change your own password on your account's page.")
    connection.execute(update(tables.people).filter_by(id=person_id).values(password_hash=None))
    provider = (Settings().oidc_issuer or "").rstrip("/")
    connection.execute(delete(tables.identities).filter_by(person_id=person_id, issuer=provider))
    sign_ins.end_all(connection, person_id)
    secret = create_link(connection, person_id, "reset")
    audit.record(connection, caller, "person.reset_password", detail=person.name)
    return NewLink(link=f"{site}/reset/{secret}", expires=times.now() + LIFETIME)


def find_person(connection: Connection, secret: str, purpose: Purpose) -> str:
    """The id of the person whose link this is."""
    query = select(account_links.c.person_id).filter_by(digest=digest(secret), purpose=purpose)
    if person_id := connection.scalar(query.where(account_links.c.expires_at > times.now())):
        return str(person_id)
    raise dead_link()


def use_reset(connection: Connection, secret: str) -> str:
    """`find_person`, which succeeds only once."""
    person_id = find_person(connection, secret, "reset")
    if not connection.execute(delete(account_links).filter_by(digest=digest(secret))).rowcount:
        raise dead_link()
    return person_id
