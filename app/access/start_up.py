"""The ways in that `serve` prints."""

from collections.abc import Collection

from sqlalchemy import Connection

from app.access import account_links, keys, members, people
from app.access.callers import COMMAND_LINE
from app.access.schemas import KeyRequest, Membership
from app.kit.paging import EVERYTHING

_DEMO_NAME = "Demo teacher"


def demo_link(connection: Connection, courses: Collection[str], *, site: str) -> str:
    """A link that signs in an owner of the demo's courses. Each start replaces the last one's."""
    person_id = people.person_for_identity(connection, issuer="demo", subject="teacher", name=_DEMO_NAME)
    for course in courses:
        members.set_member(connection, COMMAND_LINE, course, person_id, Membership(role="owner"))
    return f"{site}/enter/{account_links.create_link(connection, person_id, 'enter')}"


def demo_key(connection: Connection, courses: Collection[str]) -> str:
    """A secret cannot be shown twice, so each start replaces the last one's key."""
    for key in keys.list_keys(connection, page=EVERYTHING).keys:
        if (key.name, key.role) == (_DEMO_NAME, "teacher") and set(key.courses) <= set(courses):
            keys.revoke_key(connection, COMMAND_LINE, key.id)
    request = KeyRequest(name=_DEMO_NAME, role="teacher", courses=list(courses))
    return keys.create_key(connection, COMMAND_LINE, request).key
