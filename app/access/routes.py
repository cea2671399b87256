from typing import Annotated

from fastapi import Body, Query

from app.access import audit, keys
from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import api_router
from app.access.schemas import AuditPage, KeyChange, KeyPage, KeyRequest, NewKey
from app.kit.fields import CourseId, Id

router = api_router("/v1", "Keys")


@router.post("/keys", status_code=201)
def create_key(request: KeyRequest, database: Db, caller: CurrentCaller) -> NewKey:
    """Make a key. Unless it is an admin's, it reaches only the courses listed."""
    return database.write(lambda connection: keys.create_key(connection, caller, request))


@router.get("/keys")
def list_keys(database: Db, page: Paging) -> KeyPage:
    with database.read() as connection:
        return keys.list_keys(connection, page=page)


@router.put("/keys/{key}/courses", status_code=204)
def set_key_courses(
    key: str,
    courses: Annotated[list[CourseId], Body(max_length=10_000, examples=[["cpp", "algebra"]])],
    database: Db,
    caller: CurrentCaller,
) -> None:
    """Replace the list of courses that a key reaches."""
    database.write(lambda connection: keys.set_courses(connection, caller, key_id=key, courses=courses))


@router.patch("/keys/{key}", status_code=204)
def change_key(key: str, change: KeyChange, database: Db, caller: CurrentCaller) -> None:
    """Add or remove some of a key's courses, or set its sections."""
    database.write(lambda connection: keys.change_key(connection, caller, key, change))


@router.delete("/keys/{key}", status_code=204)
def revoke_key(key: str, database: Db, caller: CurrentCaller) -> None:
    """End a key, at once and on every replica."""
    database.write(lambda connection: keys.revoke_key(connection, caller, key))


@router.get("/audit")
def read_audit_log(
    database: Db,
    page: Paging,
    course: CourseId | None = None,
    by: Annotated[Id | None, Query(description="The id of a person or a key.")] = None,
) -> AuditPage:
    """Who changed keys, courses, models and evidence, newest first."""
    with database.read() as connection:
        return audit.list_entries(connection, course=course, by=by, page=page)
