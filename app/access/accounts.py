"""What people do to their own accounts. Each hashes a password first, since that is too slow for a write."""

from sqlalchemy import Connection

from app.access import account_links, invitations, passwords, people
from app.access.passwords import SignedIn
from app.access.schemas import Invitation, NewAccount
from app.errors import Invalid
from app.kit.db.database import Database


def create_account(database: Database, secret: str, account: NewAccount) -> tuple[Invitation, SignedIn]:
    """Accept an invitation as a new person. Only the first admin chooses their own address."""
    with database.read() as connection:
        invitation = invitations.find_invitation(connection, secret)
    email = invitation.email or account.email
    if email is None:
        raise Invalid("Give your address.")
    hashed = passwords.hash_password(account.password, context=[account.name, email])

    def store(connection: Connection) -> SignedIn:
        person_id = people.create_person(connection, name=account.name, email=email)
        invitations.accept(connection, invitation, person_id)
        return passwords.set_password(connection, person_id, hashed)

    return invitation, database.write(store)


def choose_password(database: Database, secret: str, password: str) -> SignedIn:
    """Use a reset link."""
    with database.read() as connection:
        hashed = _hash_for(connection, account_links.find_person(connection, secret, "reset"), password)
    return database.write(lambda c: passwords.set_password(c, account_links.use_reset(c, secret), hashed))


def change_password(database: Database, person_id: str, *, present: str, new: str) -> SignedIn:
    passwords.confirm(database, person_id, present)
    with database.read() as connection:
        hashed = _hash_for(connection, person_id, new)
    return database.write(lambda connection: passwords.set_password(connection, person_id, hashed))


def begin_connecting(database: Database, person_id: str, password: str) -> str:
    """The secret with which the school account that signs in next is tied to this person."""
    passwords.confirm(database, person_id, password)
    return database.write(lambda connection: account_links.create_link(connection, person_id, "reset"))


def _hash_for(connection: Connection, person_id: str, password: str) -> str:
    person = people.get_person(connection, person_id)
    return passwords.hash_password(password, context=[person.name, person.email])
