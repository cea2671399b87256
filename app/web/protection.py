"""The cookie, the content security policy and the defence against requests from other sites."""

import hmac

from fastapi import Request, Response

from app.access.sign_ins import LIFETIME_SECONDS
from app.errors import Forbidden
from app.settings import Settings

COOKIE = "masterymap"
# Browsers let no other host of the school's domain set a cookie with this prefix. It needs HTTPS.
_SECURE_COOKIE = f"__Host-{COOKIE}"
KNOWN_BROWSER = "masterymap-known"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    # Paths name students. `no-referrer` would also blank the Origin header that `check_origin` reads.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def token_of(request: Request) -> str:
    return request.cookies.get(_SECURE_COOKIE) or request.cookies.get(COOKIE, "")


def set_cookie(request: Request, response: Response, token: str) -> None:
    name = _SECURE_COOKIE if _is_secure(request) else COOKIE
    set_side_cookie(request, response, name, token, seconds=LIFETIME_SECONDS)


def delete_cookie(request: Request, response: Response) -> None:
    for name in request.cookies.keys() & {COOKIE, _SECURE_COOKIE}:
        set_side_cookie(request, response, name, "", seconds=0)


def set_side_cookie(request: Request, response: Response, name: str, value: str, *, seconds: int) -> None:
    # Lax, so that a link from the LMS to a class page finds the teacher signed in.
    response.set_cookie(
        name, value, max_age=seconds, httponly=True, samesite="lax", secure=_is_secure(request)
    )


def _is_secure(request: Request) -> bool:
    """A proxy that ends TLS may not say so. Then a form's Origin does, or our own public address."""
    if request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:"):
        return True
    return f"https://{request.headers.get('host')}" == Settings().address("")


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
