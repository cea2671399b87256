"""Connecting a course to a Moodle course that the caller teaches."""

import asyncio
import re

import httpx
from sqlalchemy import Connection

from app.access import people
from app.access.callers import Caller
from app.errors import Forbidden, Invalid
from app.intake.lms import links
from app.intake.moodle import sites
from app.intake.moodle.client import Moodle, Refused, User
from app.intake.moodle.schemas import ConnectionRequest
from app.intake.moodle.tables import moodle_connections
from app.jobs.schemas import JobStarted
from app.kit.db.database import Database, upsert
from app.kit.fields import as_id
from app.kit.outbound import Outbound
from app.kit.sealing import seal


def connect(database: Database, caller: Caller, course_pk: int, request: ConnectionRequest) -> JobStarted:
    """Connect, or replace the token of a connection, and start a sync."""
    url = httpx.URL(request.url)
    if not (url.path.endswith("/course/view.php") and re.fullmatch(r"[0-9]{1,15}", url.params.get("id", ""))):
        raise Invalid(
            "url: copy the address of the course's own page. It ends in /course/view.php?id=NUMBER."
        )
    # A password typed here by mistake is not sent anywhere.
    if not re.fullmatch(r"[0-9a-fA-F]{32}", request.token):
        raise Invalid("token: a Moodle token is 32 digits and letters from a to f. It is not a password.")
    site, course = sites.site_of(request.url), int(url.params["id"])
    with database.read() as connection:
        _require_registered(connection, site)
    try:
        title, teachers = asyncio.run(_look_up(site, course, request.token))
    except Refused as refusal:
        raise Invalid(refusal.detail) from None
    state = {"sealed_token": seal(database, request.token), "checkpoints": {}, "labelled_at": 0}

    def store(connection: Connection) -> JobStarted:
        _require_registered(connection, site)
        _require_teacher(connection, caller, site, teachers)
        lms_course = links.LmsCourse(site, str(course), as_id(title) or f"Course {course}")
        links.link(connection, caller, course_pk, "moodle-sync", lms_course, is_moodle=True)
        statement = upsert(connection, moodle_connections).values(course_pk=course_pk, **state)
        connection.execute(
            statement.on_conflict_do_update(index_elements=moodle_connections.primary_key, set_=state)
        )
        return links.start(connection, caller, course_pk, "moodle-sync")

    return database.write(store)


async def _look_up(site: str, course: int, token: str) -> tuple[str, list[User]]:
    async with Outbound([site]) as outbound:
        moodle = Moodle(outbound, site, token)
        await moodle.begin()
        if (title := await moodle.title(course)) is None:
            raise Invalid("Moodle has no such course, or the token's owner cannot see it.")
        return title, await moodle.teachers(course)


def _require_registered(connection: Connection, site: str) -> None:
    if not sites.is_registered(connection, site):
        raise Forbidden(
            f"{site} is not a registered Moodle site. Ask masterymap's admin to add it on the LMS page."
        )


def _require_teacher(connection: Connection, caller: Caller, site: str, teachers: list[User]) -> None:
    """A token shows only what its owner may read. It may be a colleague's, or one for the whole site."""
    if caller.role == "admin":
        return
    if caller.person_id is not None:
        address = people.get_person(connection, caller.person_id).email
        for teacher in teachers:
            launched_as = people.find_identity(connection, issuer=site, subject=str(teacher.id))
            if launched_as == caller.person_id or (
                address and address.lower() == (teacher.email or "").lower()
            ):
                return
    raise Forbidden(
        "Moodle does not list you as a teacher of that course. If you are one, open masterymap from the "
        "course's activity in Moodle, or sign in with the address that Moodle has for you. An admin can also "
        "connect it."
    )
