"""Where a teacher's first launch leads: choosing the course that the LMS's activity opens."""

from fastapi import Request, Response

from app.access.dependencies import CurrentCaller, Db
from app.access.guard import allow
from app.lti import contexts
from app.web import protection
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, page_router

router = page_router("/lti/contexts/{context}")


def ticket_cookie(context: str) -> str:
    return f"masterymap-launch-{context}"


@router.get("", openapi_extra=allow("teacher"))
def first_launch(
    request: Request, context: str, database: Db, caller: CurrentCaller, course: str = ""
) -> Response:
    with database.read() as connection:
        offered, _ = contexts.offered_context(
            connection, context, protection.read_cookie(request, ticket_cookie(context))
        )
        owned = contexts.courses_to_choose(connection, caller)
    return render(request, "lti/choose.html", context=offered, owned=owned, chosen=course)


@router.post("", openapi_extra=allow("teacher"))
def choose_course(
    request: Request, context: str, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    ticket, course = protection.read_cookie(request, ticket_cookie(context)), fields.get("course", "")
    platform = database.write(
        lambda connection: contexts.link_course(connection, caller, context, ticket, course)
    )
    return redirect(request, url("courses", course, "lms") if platform.is_moodle else url("courses", course))
