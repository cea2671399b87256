"""What needs no sign-in: signing in, and the static files."""

import re
from pathlib import PurePath

from fastapi import Request, Response
from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool

from app.access import account_links, sign_ins, student_tokens
from app.access.admission import Proof
from app.access.dependencies import Db
from app.access.guard import admit, allow
from app.access.secrets import digest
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
        caller = await admit(request, Proof(digest(fields.get("key", "").strip())), allow("viewer", "lms"))
    except Unauthenticated as refusal:
        return render(request, "login.html", status=refusal.status, next=wanted, refusal=refusal.detail)
    token = await run_in_threadpool(
        database.write, lambda connection: sign_ins.begin(connection, key_id=caller.key_id)
    )
    response = redirect(request, wanted if _OWN_PATH.fullmatch(wanted) else "/")
    protection.set_cookie(request, response, token)
    return response


@router.get("/enter/{secret}")
def enter(request: Request, secret: str, database: Db) -> Response:
    def begin(connection: Connection) -> str:
        if token_id := student_tokens.find_id(connection, secret):
            return sign_ins.begin(connection, token_id=token_id)
        raise account_links.dead_link()

    response = redirect(request, "/me")
    protection.set_cookie(request, response, database.write(begin))
    return response


@signed_in.post("/logout", openapi_extra=allow("viewer", "lms", "student"))
def sign_out(request: Request, database: Db) -> Response:
    database.write(lambda connection: sign_ins.end(connection, protection.token_of(request)))
    response = redirect(request, url("login", done="signed-out"))
    response.delete_cookie(protection.COOKIE, httponly=True)
    return response


@router.get("/static/{name}")
async def static_file(name: str, v: str = "") -> Response:
    if name not in static_files():
        raise NotFound("There is no such file.")
    headers = {"Cache-Control": "public, max-age=31536000, immutable"} if v else {}
    return Response(static_files()[name], headers=headers, media_type=_MEDIA_TYPES[PurePath(name).suffix])


router.routes.extend(signed_in.routes)
