"""What needs no sign-in: signing in, and the static files."""

import re
from pathlib import PurePath

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from app.access import sign_ins
from app.access.dependencies import Db
from app.access.guard import admit, allow
from app.access.keys import digest
from app.errors import NotFound, Unauthenticated
from app.web import protection
from app.web.rendering import redirect, render, static_files, url
from app.web.routing import Fields, OpenPage, page_router

router = page_router(route_class=OpenPage)
signed_in = page_router()

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks first.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/login")
def sign_in_page(request: Request, next: str = "") -> Response:
    return render(request, "login.html", next=next, refusal=None)


@router.post("/login")
async def sign_in(request: Request, fields: Fields, database: Db) -> Response:
    wanted = fields.get("next", "")
    try:
        caller = await admit(request, digest(fields.get("key", "").strip()), allow("teacher", "lms"))
    except Unauthenticated as refusal:
        return render(request, "login.html", status=refusal.status, next=wanted, refusal=refusal.detail)
    token = await run_in_threadpool(
        database.write, lambda connection: sign_ins.begin(connection, caller.key_id)
    )
    response = redirect(request, wanted if _OWN_PATH.fullmatch(wanted) else "/")
    protection.set_cookie(request, response, token)
    return response


@signed_in.post("/logout", openapi_extra=allow("teacher", "lms"))
def sign_out(request: Request, database: Db) -> Response:
    database.write(lambda connection: sign_ins.end(connection, protection.token_of(request)))
    response = redirect(request, url("login", done="signed-out"))
    response.delete_cookie(protection.COOKIE, httponly=True)
    return response


@router.get("/static/{name}")
async def static_file(name: str) -> Response:
    if name not in static_files():
        raise NotFound("There is no such file.")
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(static_files()[name], headers=headers, media_type=_MEDIA_TYPES[PurePath(name).suffix])


router.routes.extend(signed_in.routes)
