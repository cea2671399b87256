"""Who changed what. An entry commits with its change."""

from sqlalchemy import Connection, insert, select

from app.access.callers import Caller
from app.access.schemas import AuditEntry, AuditPage
from app.access.tables import audit_log
from app.kit import times
from app.kit.paging import Page, read_page

_INSERT = insert(audit_log).inline()


def record(
    connection: Connection, caller: Caller, action: str, *, course: str | None = None, detail: str = ""
) -> None:
    """`action` reads `subject.verb`. `detail` may hold counts and versions, never a student or a mark."""
    who = {"key_id": caller.key_id, "key_name": caller.name, "at": times.now()}
    connection.execute(_INSERT, who | {"action": action, "course": course, "detail": detail})


def list_entries(connection: Connection, *, course: str | None = None, page: Page) -> AuditPage:
    query = select(audit_log) if course is None else select(audit_log).where(audit_log.c.course == course)
    rows, cursor = read_page(connection, query, by=audit_log.c.id, page=page, newest_first=True)
    return AuditPage(entries=[AuditEntry(**row._asdict()) for row in rows], next=cursor)
