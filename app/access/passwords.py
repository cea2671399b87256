"""Choosing and checking passwords, and slowing down whoever guesses them."""

import hmac
import math
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, delete, select, update

from app.access import audit, people, sign_ins, tables
from app.access.secrets import digest, new_secret
from app.access.tables import account_links, password_tries
from app.errors import Forbidden, Invalid, Problem, Unauthenticated
from app.kit import times
from app.kit.db.database import Database, upsert

SHORTEST, LONGEST = 12, 256
FREE_TRIES = 5
# This allows about 60 guesses an hour, and never keeps the account's holder waiting for long.
_LONGEST_WAIT_SECONDS = 60
_WRONG = "The address or the password is wrong."
_hasher = PasswordHasher()


class TooManyTries(Problem):
    status = 429


class SignedIn(NamedTuple):
    token: str
    # For a lasting cookie. Guesses from elsewhere do not make a browser that shows it wait.
    known_browser: str


def hash_password(password: str, *, context: Iterable[str | None] = ()) -> str:
    """Refuse a short or guessable password. `context` holds the person's own name and address."""
    from zxcvbn import zxcvbn

    password = _normalised(password)
    if not SHORTEST <= len(password) <= LONGEST:
        raise Invalid(f"A password has {SHORTEST} to {LONGEST} characters. A few unrelated words do well.")
    words = ["masterymap", *(word for text in filter(None, context) for word in (text, *text.split()))]
    # The estimate slows sharply with length, and a strong start is enough.
    if zxcvbn(password[:64], words)["score"] < 3:
        raise Invalid("That password is common, or easy to guess. A few unrelated words do well.")
    return _hasher.hash(password)


def set_password(connection: Connection, person_id: str, password_hash: str) -> SignedIn:
    """End the person's sign-ins and links, and begin a new sign-in for whoever chose the password."""
    chosen = update(tables.people).where(tables.people.c.id == person_id)
    connection.execute(chosen.values(password_hash=password_hash))
    connection.execute(delete(account_links).where(account_links.c.person_id == person_id))
    sign_ins.end_all(connection, person_id)
    audit.record(connection, people.as_caller(connection, person_id), "person.set_password")
    return SignedIn(sign_ins.begin(connection, person_id=person_id), _browser_mark(password_hash))


def sign_in(database: Database, email: str, password: str, *, known_browser: str = "") -> SignedIn:
    """An unknown address takes as long as a wrong password, and gets the same answers."""
    email = email.strip().lower()
    with database.read() as connection:
        person = people.find_by_email(connection, email) if email.isprintable() else None
    stored = person.password_hash if person else None
    mark = _browser_mark(stored or _decoy())
    is_known = hmac.compare_digest(digest(known_browser), digest(mark))
    if not _verify(database, f"{'known' if is_known else 'any'} {email}", stored, password) or not person:
        raise Unauthenticated(_WRONG)

    def begin(connection: Connection) -> SignedIn:
        # The password may have been changed while it was being checked.
        if people.get_person(connection, person.id, lock=True).password_hash != stored:
            raise Unauthenticated(_WRONG)
        return SignedIn(sign_ins.begin(connection, person_id=person.id), mark)

    return database.write(begin)


def confirm(database: Database, person_id: str, password: str) -> None:
    """Ask for the password of someone who is signed in, in case they have left their computer."""
    with database.read() as connection:
        stored = people.get_person(connection, person_id).password_hash
    if not _verify(database, f"person {person_id}", stored, password):
        raise Forbidden("That is not your present password.")


def _verify(database: Database, account: str, stored: str | None, password: str) -> bool:
    """A try counts as a miss until it proves right, so that simultaneous guesses gain nothing."""
    tried = digest(account)
    database.write(lambda connection: _count_try(connection, tried))
    try:
        _hasher.verify(stored or _decoy(), _normalised(password))
    except VerificationError:
        return False
    database.write(lambda connection: connection.execute(delete(password_tries).filter_by(digest=tried)))
    return True


def _count_try(connection: Connection, tried: str) -> None:
    now = times.now()
    connection.execute(delete(password_tries).where(password_tries.c.next_at < now - times.DAY))
    first = {"digest": tried, "misses": 0, "next_at": now}
    connection.execute(upsert(connection, password_tries).on_conflict_do_nothing(), first)
    row = connection.execute(select(password_tries).filter_by(digest=tried).with_for_update()).first()
    misses = row.misses if row else 0
    if row and misses >= FREE_TRIES and row.next_at > now:
        seconds = math.ceil((row.next_at - now) / times.SECOND)
        raise TooManyTries(f"There have been too many wrong passwords. Try again in {seconds} s.")
    wait = min(_LONGEST_WAIT_SECONDS, 5 * 2 ** min(max(0, misses + 1 - FREE_TRIES), 10))
    counted = update(password_tries).values(misses=misses + 1, next_at=now + wait * times.SECOND)
    connection.execute(counted.filter_by(digest=tried))


def _normalised(password: str) -> str:
    """Keyboards differ in whether they send an accent with its letter or after it."""
    return unicodedata.normalize("NFC", password)


def _browser_mark(password_hash: str) -> str:
    return hmac.new(password_hash.encode(), b"known browser", "sha256").hexdigest()


@cache
def _decoy() -> str:
    return _hasher.hash(new_secret())
