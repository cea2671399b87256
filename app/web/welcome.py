"""What every way of signing in ends with: the cookie, and the page that was wanted."""

import re
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Request, Response
from sqlalchemy import Connection

from app.access import sign_ins
from app.access.callers import Caller
from app.access.passwords import SignedIn
from app.access.secrets import digest
from app.access.services import services
from app.web import protection
from app.web.rendering import redirect

T = TypeVar("T")

# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks first.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
# A password's hash takes 64 MB, and a flood of guesses must not take the threads that serve classes.
_HASHES_AT_ONCE = CapacityLimiter(2)


async def hashing(work: Callable[[], T]) -> T:
    """Run work that hashes a password."""
    return await to_thread.run_sync(work, limiter=_HASHES_AT_ONCE)


def current_caller(request: Request, connection: Connection) -> Caller | None:
    """Whoever is signed in, for a page that is also open to those who are not."""
    return sign_ins.find_caller(connection, digest(protection.token_of(request)))


def welcome(request: Request, token: str, wanted: str = "/") -> Response:
    """Set the cookie in place of any earlier sign-in's, and go on to a page of ours."""
    if earlier := protection.token_of(request):
        services(request).database.write(lambda connection: sign_ins.end(connection, earlier))
    response = redirect(request, wanted if _OWN_PATH.fullmatch(wanted) else "/")
    protection.set_cookie(request, response, token)
    return response


def welcome_back(request: Request, signed_in: SignedIn, wanted: str = "/") -> Response:
    """`welcome`, for a browser that has shown the password."""
    response = welcome(request, signed_in.token, wanted)
    protection.write_cookie(
        request, response, protection.KNOWN_BROWSER, signed_in.known_browser, seconds=365 * 86_400
    )
    return response
