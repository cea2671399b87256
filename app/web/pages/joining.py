"""Where an invitation or a reset link leads, and the trip to the school's sign-in service and back."""

import hmac
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.access import account_links, accounts, invitations, people, school_accounts
from app.access.dependencies import Db
from app.access.schemas import Invitation, NewAccount
from app.access.school_accounts import Attempt
from app.courses.compiled import load_compiled
from app.courses.versions import find_course
from app.errors import Forbidden, Unauthenticated, validated
from app.web import protection
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, OpenPage, page_router
from app.web.welcome import current_caller, hashing, welcome, welcome_back

router = page_router(route_class=OpenPage)
_TRIP_COOKIE = "masterymap-trip"
_TRIP_SECONDS = 900

Secret = Annotated[str, Query(max_length=100)]


@router.get("/join/{secret}")
def invitation_page(request: Request, secret: str, database: Db) -> Response:
    with database.read() as connection:
        invitation = invitations.find_invitation(connection, secret)
        course = invitation.membership and invitation.membership.course
        title = course and (load_compiled(connection, find_course(connection, course).pk).title or course)
        holder = people.find_by_email(connection, invitation.email) if invitation.email else None
        present = current_caller(request, connection)
    return render(
        request,
        "people/join.html",
        secret=secret,
        invitation=invitation,
        course_title=title,
        holder=holder,
        is_signed_in=bool(holder and present and present.person_id == holder.id),
        provider=school_accounts.provider_name(),
    )


@router.post("/join/{secret}")
async def create_account(request: Request, secret: str, fields: Fields, database: Db) -> Response:
    account = validated(NewAccount, fields)
    invitation, signed_in = await hashing(lambda: accounts.create_account(database, secret, account))
    return await run_in_threadpool(welcome_back, request, signed_in, _first_page(invitation))


@router.post("/join/{secret}/acceptance")
def accept_invitation(request: Request, secret: str, database: Db) -> Response:
    with database.read() as connection:
        invitation, present = (
            invitations.find_invitation(connection, secret),
            current_caller(request, connection),
        )
    if present is None or (person_id := present.person_id) is None:
        raise Unauthenticated("Sign in to your own account, then open the link again.")
    database.write(lambda connection: invitations.accept(connection, invitation, person_id))
    return redirect(request, _first_page(invitation))


def _first_page(invitation: Invitation) -> str:
    return url("courses", invitation.membership.course) if invitation.membership else "/"


@router.get("/reset/{secret}")
def reset_page(request: Request, secret: str, database: Db) -> Response:
    with database.read() as connection:
        person = people.get_person(connection, account_links.find_person(connection, secret, "reset"))
    provider = school_accounts.provider_name()
    return render(request, "people/reset.html", secret=secret, person=person, provider=provider)


@router.post("/reset/{secret}")
async def choose_password(request: Request, secret: str, fields: Fields, database: Db) -> Response:
    signed_in = await hashing(lambda: accounts.choose_password(database, secret, fields.get("password", "")))
    return await run_in_threadpool(welcome_back, request, signed_in)


@router.get("/login/school")
async def go_to_provider(
    request: Request, next: str = "", invitation: Secret = "", reset: Secret = ""
) -> Response:
    if invitation or reset:
        # Otherwise another site could have a teacher's school account tied to an account of its choosing.
        protection.check_origin(request)
    address, attempt = await school_accounts.start()
    response = Response(status_code=303, headers={"Location": address})
    trip = attempt._asdict() | {"next": next[:1000], "invitation": invitation, "reset": reset}
    protection.write_cookie(request, response, _TRIP_COOKIE, urlencode(trip), seconds=_TRIP_SECONDS)
    return response


@router.get(school_accounts.RETURN_PATH)
async def return_from_provider(request: Request, database: Db, state: str = "", code: str = "") -> Response:
    trip = dict(parse_qsl(protection.read_cookie(request, _TRIP_COOKIE)))
    attempt = Attempt(*(trip.get(field, "") for field in Attempt._fields))
    if not (all(attempt) and hmac.compare_digest(attempt.state.encode(), state.encode(errors="replace"))):
        raise Forbidden("This sign-in took too long, or was begun in another browser. Try again.")
    if not code:
        raise Forbidden("The school's sign-in service did not sign you in. Try again.")
    identity = await school_accounts.finish(code, attempt)
    links = {name: trip.get(name, "") for name in ("invitation", "reset")}
    token = await run_in_threadpool(database.write, lambda c: school_accounts.sign_in(c, identity, **links))
    response = await run_in_threadpool(welcome, request, token, trip.get("next", ""))
    protection.write_cookie(request, response, _TRIP_COOKIE, "", seconds=0)
    return response
