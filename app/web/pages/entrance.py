"""Signing in and out, and the static files."""

from pathlib import PurePath

from fastapi import Request, Response
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool

from app.access import account_links, passwords, people, school_accounts, sign_ins, student_tokens
from app.access.admission import Proof
from app.access.dependencies import Db
from app.access.guard import admit, allow, client_address
from app.access.secrets import digest
from app.access.services import services
from app.errors import NotFound, Unauthenticated
from app.kit.db.database import Database
from app.web import protection
from app.web.rendering import redirect, render, static_files, url
from app.web.routing import Fields, OpenPage, page_router
from app.web.welcome import current_caller, hashing, welcome, welcome_back

router = page_router(route_class=OpenPage)
signed_in = page_router()

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@router.get("/login")
def sign_in_page(request: Request, database: Db, next: str = "") -> Response:
    return _sign_in_form(request, database, {"next": next})


@router.post("/login")
async def sign_in(request: Request, fields: Fields, database: Db) -> Response:
    """With `email` and `password`, or with `key`."""
    wanted = fields.get("next", "")
    try:
        if "email" in fields:
            return await run_in_threadpool(
                welcome_back, request, await _check_password(request, fields, database), wanted
            )
        caller = await admit(request, Proof(digest(fields.get("key", "").strip())), allow("viewer", "lms"))
    except (Unauthenticated, passwords.TooManyTries) as refusal:
        return await run_in_threadpool(
            _sign_in_form, request, database, fields, refusal.status, refusal.detail
        )
    token = await run_in_threadpool(database.write, lambda c: sign_ins.begin(c, key_id=caller.key_id))
    return await run_in_threadpool(welcome, request, token, wanted)


async def _check_password(request: Request, fields: dict[str, str], database: Database) -> passwords.SignedIn:
    email, password = fields["email"], fields.get("password", "")
    mark = protection.read_cookie(request, protection.KNOWN_BROWSER)
    try:
        return await hashing(lambda: passwords.sign_in(database, email, password, known_browser=mark))
    except Unauthenticated:
        # This slows one guess at each of many accounts, which no account's own count would notice.
        await services(request).admission.slow_down(client_address(request))
        raise


def _sign_in_form(
    request: Request, database: Database, fields: dict[str, str], status: int = 200, refusal: str = ""
) -> Response:
    with database.read() as connection:
        keys_only = not people.has_accounts(connection)
    shown = {"next": fields.get("next", ""), "email": fields.get("email", ""), "refusal": refusal}
    provider = school_accounts.provider_name()
    return render(
        request, "login.html", status=status, provider=provider, by_key=keys_only or "key" in fields, **shown
    )


@router.api_route("/enter/{secret}", methods=["GET", "POST"])
def enter(request: Request, secret: str, database: Db) -> Response:
    """A student's link, or the demo's."""
    with database.read() as connection:
        token_id = student_tokens.find_id(connection, secret)
        person_id = None if token_id else account_links.find_person(connection, secret, "enter")
        present = current_caller(request, connection)
    # A teacher who tries a student's link would otherwise be signed out unawares.
    if request.method == "GET" and token_id and present and present.role != "student":
        return render(request, "people/enter.html", present=present)

    def begin(connection: Connection) -> str:
        return sign_ins.begin(connection, token_id=token_id, person_id=person_id)

    return welcome(
        request, database.write(begin), "/me" if token_id else request.query_params.get("next", "")
    )


@signed_in.post("/logout", openapi_extra=allow("viewer", "lms", "student"))
def sign_out(request: Request, database: Db) -> Response:
    database.write(lambda connection: sign_ins.end(connection, protection.token_of(request)))
    response = redirect(request, url("login", done="signed-out"))
    protection.write_cookie(request, response, protection.COOKIE, "", seconds=0)
    # Drafts of forms are kept in the browser, and the next user of this computer must not find them.
    response.headers["Clear-Site-Data"] = '"storage"'
    return response


@router.get("/static/{name}")
async def static_file(name: str, v: str = "") -> Response:
    if name not in static_files():
        raise NotFound("There is no such file.")
    headers = {"Cache-Control": "public, max-age=31536000, immutable"} if v else {}
    return Response(static_files()[name], headers=headers, media_type=_MEDIA_TYPES[PurePath(name).suffix])


router.routes.extend(signed_in.routes)
