"""The addresses that an LMS sends browsers to: registration, login and launch."""

import re

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from app.access.dependencies import Db
from app.errors import Forbidden, validated
from app.kit.http.problems import FAILURES, describe_failure
from app.kit.http.routing import BaseRoute, Handler
from app.lti import contexts, keys, launches, logins, platforms, registration
from app.lti.logins import AGAIN, LOGIN_SECONDS, Login, LoginRequest
from app.lti.schemas import Platform
from app.settings import Settings
from app.web import protection
from app.web.pages.first_launch import ticket_cookie
from app.web.rendering import render, url
from app.web.routing import Fields, page_router
from app.web.welcome import welcome

# These pages show nothing of a course and offer no action, so an LMS may frame them.
_FRAMEABLE = protection.HEADERS["Content-Security-Policy"].removesuffix("; frame-ancestors 'none'")


class _FromLms(BaseRoute):
    """Unlike every other page, these take forms from another site."""

    body_limit = 65_536

    async def serve(self, request: Request, handler: Handler) -> Response:
        try:
            response = await handler(request)
        except FAILURES as error:
            problem, _ = describe_failure(error)
            response = render(request, "lti/problem.html", status=problem["status"], problem=problem)
        finally:
            await request.close()
        response.headers.update(protection.HEADERS | {"Content-Security-Policy": _FRAMEABLE})
        return response


router = page_router("/lti", route_class=_FromLms)


@router.get("/jwks")
def key_set(database: Db) -> Response:
    return JSONResponse(keys.public_keys(database))


@router.get("/register/{secret}")
async def register(
    request: Request, secret: str, database: Db, openid_configuration: str = "", registration_token: str = ""
) -> Response:
    platform = await registration.register(
        database, secret, configuration_url=openid_configuration, token=registration_token
    )
    return render(request, "lti/registered.html", platform=platform)


@router.get("/login")
@router.post("/login")
def log_in(request: Request, fields: Fields, database: Db) -> Response:
    sent = validated(LoginRequest, {**request.query_params, **fields})
    with database.read() as connection:
        login, address = logins.begin_login(connection, sent)
    if _may_be_framed(request):
        # A frame may be denied cookies, so the whole login happens in a window of its own.
        again = url("lti", "login", **sent.model_dump(), window="own")
        return render(request, "lti/open.html", address=Settings().address(again))
    response = Response(status_code=302, headers={"Location": address})
    protection.write_cookie(
        request, response, _login_cookie(login.state), login.cookie, seconds=LOGIN_SECONDS
    )
    return response


def _may_be_framed(request: Request) -> bool:
    if destination := request.headers.get("sec-fetch-dest"):
        return destination in ("iframe", "frame")
    # Old browsers do not say, and nor does any browser over plain HTTP.
    return "text/html" in request.headers.get("accept", "") and "window" not in request.query_params


@router.post("/launch")
async def launch(request: Request, fields: Fields, database: Db) -> Response:
    if "id_token" not in fields:
        reason = re.sub(r"\W", "", fields.get("error", "no_token"))[:40]
        raise Forbidden(f"The LMS did not sign you in ({reason}). {AGAIN}")
    state = fields.get("state", "")
    cookie = protection.read_cookie(request, _login_cookie(state))
    if not cookie and "resent" not in fields and "origin" in request.headers:
        # A browser keeps our cookies from another site's form, but not from the same form sent by our page.
        return render(request, "lti/resend.html", token=fields["id_token"], state=state)
    login = Login.from_cookie(cookie, state)

    def load() -> Platform:
        with database.read() as connection:
            return platforms.load_platform(connection, login.platform_id)

    platform = await run_in_threadpool(load)
    verified = await logins.verify_launch(platform, login, fields["id_token"])
    arrival = await run_in_threadpool(database.write, lambda c: launches.arrive(c, platform, verified))
    response = await run_in_threadpool(welcome, request, arrival.token, _landing(arrival))
    if isinstance(arrival, launches.FirstArrival):
        name, seconds = ticket_cookie(arrival.context_id), contexts.TICKET_SECONDS
        protection.write_cookie(request, response, name, arrival.ticket, seconds=seconds)
    protection.write_cookie(request, response, _login_cookie(state), "", seconds=0)
    return response


def _landing(arrival: launches.Arrival) -> str:
    if isinstance(arrival, launches.FirstArrival):
        return url("lti", "contexts", arrival.context_id)
    return url("courses", arrival.course_id) if isinstance(arrival, launches.TeacherArrival) else "/me"


def _login_cookie(state: str) -> str:
    """One for each login, so that two tabs can launch at once."""
    return f"masterymap-login-{state[:16]}"
