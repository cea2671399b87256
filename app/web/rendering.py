"""Templates, addresses and the replies that pages give."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response

from app.tutoring.words import LABELS
from app.web import protection, wording
from app.web.messages import messages
from app.web.outline import MOST_ON_A_MAP

if TYPE_CHECKING:
    from jinja2 import Environment

FOLDER = Path(__file__).parent
# The header with which static/forms.js sends a form, so as to show its outcome in place.
IN_PLACE = "outcome-in-place"


def url(*segments: object, **query: object) -> str:
    """An address of ours. Each segment is encoded whole, and empty options are left out."""
    options = urlencode({name: value for name, value in query.items() if value})
    return "/" + "/".join(quote(str(segment), safe="") for segment in segments) + (options and f"?{options}")


def course_url(request: Request, *segments: object, **query: object) -> str:
    return url("courses", request.path_params["course"], *segments, **query)


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> Response:
    shared = {
        "user": request.scope["state"].get("caller"),
        "csrf": protection.form_token(request),
        "notice": wording.NOTICES.get(request.query_params.get("done", "")),
        "at": lambda *segments, **query: course_url(request, *segments, **query),
    }
    html = render_text(template, **shared | values)
    return Response(html.encode(errors="replace"), status, media_type="text/html")


def render_text(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def redirect(request: Request, address: str) -> Response:
    # A script would follow a 303 itself, and the page would then be made twice.
    return Response(status_code=204 if IN_PLACE in request.headers else 303, headers={"Location": address})


@cache
def static_files() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in (FOLDER / "static").iterdir()}


@cache
def _static_url(name: str) -> str:
    """It changes with the file, so browsers may keep the file for good."""
    return url("static", name, v=hashlib.sha256(static_files()[name]).hexdigest()[:12])


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        url=url, static=_static_url, LEVELS=wording.LEVELS, STANDINGS=LABELS, MOST_ON_A_MAP=MOST_ON_A_MAP
    )
    environment.filters.update(wording.FILTERS, messages=messages)
    return environment
