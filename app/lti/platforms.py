"""The platforms that an admin has registered."""

import secrets

from sqlalchemy import Connection, delete, select, update

from app.access import audit
from app.access.callers import Caller
from app.errors import Conflict, Invalid, NotFound
from app.intake.lms import links
from app.intake.moodle import sites
from app.kit.db.database import upsert
from app.kit.paging import Page, read_page
from app.lti.schemas import Platform, PlatformPage, PlatformRequest
from app.lti.tables import contexts, platforms
from app.lti.teachers import release_course


def add_platform(connection: Connection, caller: Caller, request: PlatformRequest) -> Platform:
    platform = Platform(**request.model_dump() | {"id": secrets.token_hex(8)})
    statement = upsert(connection, platforms).values(platform.model_dump()).on_conflict_do_nothing()
    if not connection.execute(statement.returning(platforms.c.id)).first():
        raise Conflict("A platform with this issuer and client id is registered already.")
    if platform.is_moodle:
        sites.add_site(connection, caller, platform.issuer)
    audit.record(connection, caller, "platform.add", detail=platform.issuer)
    return platform


def change_platform(
    connection: Connection, caller: Caller, platform_id: str, request: PlatformRequest
) -> Platform:
    before = load_platform(connection, platform_id)
    if (request.issuer, request.client_id) != (before.issuer, before.client_id):
        raise Invalid("The issuer and client id cannot change. Register a new platform instead.")
    connection.execute(update(platforms).where(platforms.c.id == platform_id).values(request.model_dump()))
    audit.record(connection, caller, "platform.change", detail=before.issuer)
    return load_platform(connection, platform_id)


def remove_platform(connection: Connection, caller: Caller, platform_id: str) -> None:
    """Its launches end, and the roles that they gave. Courses keep their owners and evidence."""
    platform = load_platform(connection, platform_id)
    linked = select(contexts.c.course_pk).where(contexts.c.platform_id == platform_id)
    for course_pk in sorted(filter(None, connection.scalars(linked))):
        links.unlink(connection, caller, course_pk, "lti-roster")
        release_course(connection, course_pk)
    connection.execute(delete(platforms).where(platforms.c.id == platform_id))
    audit.record(connection, caller, "platform.remove", detail=platform.issuer)


def load_platform(connection: Connection, platform_id: str) -> Platform:
    if row := connection.execute(select(platforms).where(platforms.c.id == platform_id)).first():
        return Platform(**row._asdict())
    raise NotFound(f"There is no platform {platform_id!r}.")


def list_platforms(connection: Connection, *, page: Page) -> PlatformPage:
    rows, cursor = read_page(connection, select(platforms), by=platforms.c.id, page=page)
    return PlatformPage(platforms=[Platform(**row._asdict()) for row in rows], next=cursor)


def platforms_of(connection: Connection, issuer: str) -> list[Platform]:
    """Several schools can share an issuer, as all those that Canvas hosts do."""
    return [
        Platform(**row._asdict())
        for row in connection.execute(select(platforms).where(platforms.c.issuer == issuer))
    ]
