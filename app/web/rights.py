"""Reading the fields of templates/people/parts.html, and what its lists offer."""

from fastapi import Request
from sqlalchemy import Connection
from starlette.datastructures import FormData

from app.access.callers import COMMAND_LINE
from app.courses.documents import list_courses
from app.errors import Invalid
from app.kit.paging import EVERYTHING
from app.settings import Settings
from app.web.wording import natural_order


def ticked(form: FormData, name: str) -> list[str]:
    return list(dict.fromkeys(text for text in form.getlist(name) if isinstance(text, str) and text))


def chosen_sections(form: FormData) -> list[str] | None:
    """None for all of them. Leaving every box empty must not mean that by accident."""
    if form.get("reach") != "some" or form.get("role") in ("owner", "admin", "lms", "feed", "monitor"):
        return None
    typed = [name.strip() for text in ticked(form, "new_sections") for name in text.splitlines()]
    if sections := list(dict.fromkeys(filter(None, [*ticked(form, "sections"), *typed]))):
        return sections
    raise Invalid("Tick at least one section, or choose all sections.")


def course_titles(connection: Connection) -> dict[str, str]:
    """Every course's title by its id, in the order of the titles. For admins' pages."""
    listed = list_courses(connection, COMMAND_LINE, page=EVERYTHING).courses
    titles = {course.id: course.title or course.id for course in listed}
    return dict(sorted(titles.items(), key=lambda pair: natural_order(pair[1])))


def site_of(request: Request) -> str:
    """Where a link should point. The browser's own origin is right even behind an undeclared proxy."""
    origin = request.headers.get("origin", "")
    return origin if origin.startswith(("http://", "https://")) else Settings().address("")
