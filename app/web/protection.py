"""The cookie, the content security policy and the defence against requests from other sites."""

import hmac
from functools import cache

from fastapi import Request, Response

from app.access.sign_ins import LIFETIME_SECONDS
from app.errors import Forbidden
from app.settings import Settings

COOKIE = "masterymap"
KNOWN_BROWSER = "masterymap-known"
# Browsers let no other host of the school's domain set a cookie with this prefix. It needs HTTPS.
_HOST_ONLY = "__Host-"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    # Paths name students. `no-referrer` would also blank the Origin header that `check_origin` reads.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def token_of(request: Request) -> str:
    return read_cookie(request, COOKIE)


def set_cookie(request: Request, response: Response, token: str) -> None:
    write_cookie(request, response, COOKIE, token, seconds=LIFETIME_SECONDS)


def read_cookie(request: Request, name: str) -> str:
    return request.cookies.get(_HOST_ONLY + name) or (
        "" if _is_https(request) else request.cookies.get(name, "")
    )


def write_cookie(request: Request, response: Response, name: str, value: str, *, seconds: int) -> None:
    # A proxy that ends TLS may not say so, but the browser's Origin does.
    secure = _is_https(request) or request.headers.get("origin", "").startswith("https:")
    # Lax, so that a link from the LMS to a class page finds the teacher signed in.
    response.set_cookie(
        _HOST_ONLY * secure + name, value, max_age=seconds, httponly=True, samesite="lax", secure=secure
    )


def _is_https(request: Request) -> bool:
    return (
        bool(request.scope["scheme"] == "https") or f"https://{request.headers.get('host')}" == _public_url()
    )


@cache
def _public_url() -> str:
    return Settings().address("")


def form_token(request: Request) -> str:
    """What every form of this sign-in carries. Another site cannot work it out, lacking the cookie."""
    return hmac.new(token_of(request).encode(), b"form", "sha256").hexdigest()


async def check_form_token(request: Request) -> None:
    sent = (await request.form()).get("csrf")
    if not (isinstance(sent, str) and sent.isascii() and hmac.compare_digest(sent, form_token(request))):
        raise Forbidden("This form is from an earlier sign-in, or from another site. Reload the page.")


def check_origin(request: Request) -> None:
    """Refuse what a browser sends on another site's behalf. Other clients send neither header."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        foreign = site not in ("same-origin", "none")
    else:  # Browsers send Sec-Fetch-Site only over HTTPS and to localhost.
        foreign = origin is not None and origin.partition("://")[2] != request.headers.get("host")
    if foreign:
        raise Forbidden(
            "This form was sent from another site. If it was not, have your proxy pass on the Host header."
        )
