"""The Moodle sites that an admin has registered. A sync calls no other."""

import re
import secrets

import httpx
from sqlalchemy import Connection, delete, select

from app.access import audit
from app.access.callers import Caller
from app.errors import NotFound
from app.intake.lms import links
from app.intake.moodle.schemas import Site, SitePage
from app.intake.moodle.tables import moodle_connections, moodle_sites
from app.kit.db.database import upsert
from app.kit.outbound import origin
from app.kit.paging import Page, read_page

# The pages whose address someone is likely to copy.
_PAGE = re.compile(r"(/(my|login|course|admin))?(/[a-z]+\.php)?/*$")


def site_of(address: str) -> str:
    """A site as Moodle writes it, which is also its LTI issuer and its name in xAPI statements."""
    return origin(address) + _PAGE.sub("", httpx.URL(address).path)


def add_site(connection: Connection, caller: Caller, address: str) -> Site:
    row = {"id": secrets.token_hex(8), "url": site_of(address)}
    connection.execute(upsert(connection, moodle_sites).values(row).on_conflict_do_nothing())
    audit.record(connection, caller, "moodle.add_site", detail=row["url"])
    return Site(
        **connection.execute(select(moodle_sites).where(moodle_sites.c.url == row["url"])).one()._asdict()
    )


def remove_site(connection: Connection, caller: Caller, site_id: str) -> None:
    """Its courses are disconnected and their tokens deleted."""
    url = connection.scalar(
        delete(moodle_sites).where(moodle_sites.c.id == site_id).returning(moodle_sites.c.url)
    )
    if url is None:
        raise NotFound(f"There is no Moodle site {site_id!r}.")
    for course_pk in links.linked_courses(connection, "moodle-sync", url):
        disconnect(connection, caller, course_pk)
    audit.record(connection, caller, "moodle.remove_site", detail=url)


def disconnect(connection: Connection, caller: Caller, course_pk: int) -> None:
    links.unlink(connection, caller, course_pk, "moodle-sync")
    connection.execute(delete(moodle_connections).where(moodle_connections.c.course_pk == course_pk))


def list_sites(connection: Connection, *, page: Page) -> SitePage:
    rows, cursor = read_page(connection, select(moodle_sites), by=moodle_sites.c.id, page=page)
    return SitePage(sites=[Site(**row._asdict()) for row in rows], next=cursor)


def is_registered(connection: Connection, site: str) -> bool:
    return connection.execute(select(moodle_sites).where(moodle_sites.c.url == site)).first() is not None
