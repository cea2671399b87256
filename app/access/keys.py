"""Making, listing and revoking keys."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from app.access import audit
from app.access.callers import COMMAND_LINE, Caller, as_sections
from app.access.schemas import Key, KeyChange, KeyPage, KeyRequest, NewKey
from app.access.secrets import digest, new_id, new_secret
from app.access.tables import key_courses, keys
from app.errors import Conflict, Invalid, NotFound, validated
from app.kit import times
from app.kit.db.database import upsert
from app.kit.paging import Page, read_page

_SHORTEST_KEY, _FEWEST_CHARACTERS = 12, 5


def create_key(connection: Connection, caller: Caller, request: KeyRequest) -> NewKey:
    secret = "mm_" + new_secret()
    return NewKey(id=_insert(connection, caller, request, secret=secret), key=secret)


def grant(connection: Connection, *, key_id: str, course: str) -> None:
    statement = upsert(connection, key_courses).on_conflict_do_nothing()
    connection.execute(statement, {"key_id": key_id, "course": course})


def lock_key(connection: Connection, key_id: str | None) -> Row[*tuple[Any, ...]]:
    if key := connection.execute(select(keys).where(keys.c.id == key_id).with_for_update()).first():
        return key
    raise NotFound(f"There is no key {key_id!r}.")


def as_caller(connection: Connection, key_id: str) -> Caller:
    key = connection.execute(select(keys).where(keys.c.id == key_id)).one()
    return Caller(key.id, key.name, key.role, sections=as_sections(key.sections))


def listed_course_ids(connection: Connection) -> set[str]:
    """Every id that a key lists, whether or not its course exists."""
    return set(connection.scalars(select(key_courses.c.course)))


def unlist_unless_among(connection: Connection, caller: Caller, course: str) -> None:
    """Take a course off every key's list, unless the caller is one of those keys."""
    listing = connection.scalars(select(key_courses.c.key_id).filter_by(course=course)).all()
    if listing and caller.key_id not in listing:
        connection.execute(delete(key_courses).filter_by(course=course))
        audit.record(connection, caller, "key.unlist", course=course, detail=", ".join(listing))


def change_key(connection: Connection, caller: Caller, key_id: str, change: KeyChange) -> None:
    """Touch only what `change` names, so that two admins' changes do not undo each other."""
    key = lock_key(connection, key_id)
    if "sections" in change.model_fields_set:
        validated(KeyRequest, {"name": key.name, "role": key.role, "sections": change.sections})
        connection.execute(update(keys).where(keys.c.id == key_id).values(sections=change.sections))
    dropped = key_courses.c.course.in_(change.remove_courses)
    connection.execute(delete(key_courses).where(key_courses.c.key_id == key_id, dropped))
    for course in change.add_courses:
        grant(connection, key_id=key_id, course=course)
    audit.record(
        connection, caller, "key.change", detail=f"{key_id}: {change.model_dump_json(exclude_unset=True)}"
    )


def set_courses(connection: Connection, caller: Caller, *, key_id: str, courses: list[str]) -> None:
    lock_key(connection, key_id)
    connection.execute(delete(key_courses).where(key_courses.c.key_id == key_id))
    for course in courses:
        grant(connection, key_id=key_id, course=course)
    audit.record(connection, caller, "key.set_courses", detail=f"{key_id}: {', '.join(courses)}")


def revoke_key(connection: Connection, caller: Caller, key_id: str) -> None:
    if lock_key(connection, key_id).from_settings:
        raise Conflict("This key comes from MASTERYMAP_ADMIN_KEY. Change or unset that, and restart.")
    connection.execute(delete(keys).where(keys.c.id == key_id))
    audit.record(connection, caller, "key.revoke", detail=key_id)


def list_keys(connection: Connection, *, page: Page) -> KeyPage:
    rows, cursor = read_page(connection, select(keys), by=keys.c.id, page=page)
    courses = defaultdict(list)
    for key_id, course in connection.execute(select(key_courses).order_by(key_courses.c.course)):
        courses[key_id].append(course)
    return KeyPage(keys=[Key(**row._asdict(), courses=courses[row.id]) for row in rows], next=cursor)


def read_key(connection: Connection, key_id: str) -> Key:
    key = connection.execute(select(keys).where(keys.c.id == key_id)).first()
    if key is None:
        raise NotFound(f"There is no key {key_id!r}.")
    courses = connection.scalars(select(key_courses.c.course).filter_by(key_id=key_id))
    return Key(**key._asdict(), courses=sorted(courses))


def ensure_admin_key(connection: Connection, configured: str | None) -> str | None:
    """Put the configured admin key in force, and end one that is no longer configured.

    If that leaves no admin, make a key and return its secret, which the caller shows once.
    """
    if configured is not None and (
        len(configured) < _SHORTEST_KEY or len(set(configured)) < _FEWEST_CHARACTERS
    ):
        raise Invalid(
            f"MASTERYMAP_ADMIN_KEY is too easy to guess. Give it {_SHORTEST_KEY} or more varied characters, "
            "such as the output of `openssl rand -hex 24`."
        )
    outdated = delete(keys).where(keys.c.from_settings, keys.c.digest != digest(configured or ""))
    for key_id in connection.scalars(outdated.returning(keys.c.id)).all():
        audit.record(connection, COMMAND_LINE, "key.revoke", detail=key_id)
    if configured is None:
        if connection.execute(select(keys.c.id).where(keys.c.role == "admin").limit(1)).first():
            return None
        return create_key(connection, COMMAND_LINE, KeyRequest(name="First admin", role="admin")).key
    holder = connection.execute(select(keys).where(keys.c.digest == digest(configured))).first()
    if holder is None:
        request = KeyRequest(name="Admin", role="admin")
        _insert(connection, COMMAND_LINE, request, secret=configured, from_settings=True)
    elif holder.role != "admin":
        raise Conflict(f"MASTERYMAP_ADMIN_KEY holds the {holder.role} key {holder.name!r}. Choose another.")
    return None


def _insert(
    connection: Connection, caller: Caller, request: KeyRequest, *, secret: str, from_settings: bool = False
) -> str:
    key_id = new_id()
    row = {"id": key_id, "digest": digest(secret), **request.model_dump(exclude={"courses"})}
    connection.execute(insert(keys), row | {"from_settings": from_settings, "created_at": times.now()})
    for course in request.courses:
        grant(connection, key_id=key_id, course=course)
    audit.record(connection, caller, "key.create", detail=f"{key_id} ({request.role})")
    return key_id
