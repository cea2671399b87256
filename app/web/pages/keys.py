"""An admin's page of keys."""

from fastapi import Request, Response

from app.access import keys
from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.schemas import KeyRequest
from app.errors import validated
from app.kit.fields import Body, CourseId
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, page_router

router = page_router("/keys")


class Reach(Body):
    courses: list[CourseId]


@router.get("")
def keys_page(request: Request, database: Db, page: Paging) -> Response:
    with database.read() as connection:
        return render(request, "keys.html", listed=keys.list_keys(connection, page=page))


@router.post("")
def create_key(request: Request, fields: Fields, database: Db, caller: CurrentCaller) -> Response:
    wanted = validated(KeyRequest, fields | {"courses": _courses(fields)})
    made = database.write(lambda connection: keys.create_key(connection, caller, wanted))
    return render(request, "outcomes/key.html", status=201, name=wanted.name, secret=made.key)


@router.post("/{key}/courses")
def set_courses(request: Request, key: str, fields: Fields, database: Db, caller: CurrentCaller) -> Response:
    courses = validated(Reach, {"courses": _courses(fields)}).courses
    database.write(lambda connection: keys.set_courses(connection, caller, key_id=key, courses=courses))
    return redirect(request, url("keys", done="granted"))


@router.post("/{key}/revoke")
def revoke_key(request: Request, key: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: keys.revoke_key(connection, caller, key))
    return redirect(request, url("keys", done="revoked"))


def _courses(fields: dict[str, str]) -> list[str]:
    return fields.get("courses", "").replace(",", " ").split()
