"""A person's own account."""

from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from app.access import accounts, people, school_accounts
from app.access.dependencies import CurrentCaller, Db
from app.access.guard import allow
from app.access.schemas import PersonChange
from app.errors import Forbidden, validated
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, page_router
from app.web.welcome import hashing, welcome_back

router = page_router("/account")
PERSON = allow("teacher", people_only=True)


async def _own_id(caller: CurrentCaller) -> str:
    if caller.person_id is None:
        raise Forbidden("You signed in with a key, which has no account.")
    return caller.person_id


OwnId = Annotated[str, Depends(_own_id)]


@router.get("", openapi_extra=PERSON)
def account_page(request: Request, person_id: OwnId, database: Db) -> Response:
    with database.read() as connection:
        person = people.read_person(connection, person_id)
    return render(request, "people/account.html", person=person, provider=school_accounts.provider_name())


@router.post("/name", openapi_extra=PERSON)
def change_name(
    request: Request, person_id: OwnId, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    change = validated(PersonChange, {"name": fields.get("name", "").strip()})
    database.write(lambda connection: people.change_person(connection, caller, person_id, change))
    return redirect(request, url("account", done="changed"))


@router.post("/password", openapi_extra=PERSON)
async def change_password(request: Request, person_id: OwnId, fields: Fields, database: Db) -> Response:
    present, new = fields.get("present", ""), fields.get("password", "")
    signed_in = await hashing(lambda: accounts.change_password(database, person_id, present=present, new=new))
    return await run_in_threadpool(welcome_back, request, signed_in, url("account", done="password"))


@router.post("/school", openapi_extra=PERSON)
async def connect_school_account(
    request: Request, person_id: OwnId, fields: Fields, database: Db
) -> Response:
    secret = await hashing(lambda: accounts.begin_connecting(database, person_id, fields.get("present", "")))
    return redirect(request, url("login", "school", reset=secret, next=url("account", done="connected")))
