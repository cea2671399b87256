"""What an address that leads nowhere gives: a page for a browser, and a problem document for a program."""

from fastapi import Request, Response

from app.kit.http.problems import describe_failure, problem_reply
from app.web import protection
from app.web.rendering import render

# A form's address, opened from the history, gives 405.
STATUSES = (404, 405)


async def unknown_address(request: Request, error: Exception) -> Response:
    problem, headers = describe_failure(error)
    is_api = request.scope["path"].split("/")[1:2] in (["v1"], ["xapi"])
    if is_api or "authorization" in request.headers or "json" in request.headers.get("accept", ""):
        return problem_reply(problem, headers)
    detail = "There is no page at this address. The link may be mistyped, or out of date."
    page = render(
        request, "problem.html", status=problem["status"], problem={"status": 404, "detail": detail}
    )
    page.headers.update({**headers, **protection.HEADERS})
    return page
