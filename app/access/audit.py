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
    who = {"key_id": caller.key_id, "person_id": caller.person_id, "key_name": caller.name}
    connection.execute(
        _INSERT, who | {"at": times.now(), "action": action, "course": course, "detail": detail}
    )


def has_happened(connection: Connection, action: str) -> bool:
    return connection.execute(select(audit_log.c.id).filter_by(action=action).limit(1)).first() is not None


def list_entries(
    connection: Connection, *, course: str | None = None, by: str | None = None, page: Page
) -> AuditPage:
    """Newest first. `by` is the id of a person or a key."""
    query = select(audit_log) if course is None else select(audit_log).filter_by(course=course)
    if by is not None:
        query = query.where((audit_log.c.person_id == by) | (audit_log.c.key_id == by))
    rows, cursor = read_page(connection, query, by=audit_log.c.id, page=page, newest_first=True)
    return AuditPage(entries=[AuditEntry(**row._asdict()) for row in rows], next=cursor)
