from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow, api_router
from app.access.services import services
from app.errors import Conflict, Problem, problem_document
from app.formats.xapi import read_statements, statement_id
from app.intake.xapi import deciding
from app.intake.xapi.intake import Batch, intake_of
from app.intake.xapi.protocol import (
    HEADERS,
    PREFLIGHT_HEADERS,
    VERSION,
    VERSION_HEADER,
    XapiRoute,
    read_body,
    reply_headers,
)
from app.intake.xapi.receiving import CONFLICT
from app.intake.xapi.schemas import Decision, MetLmsCourses
from app.kit.http.problems import problem_reply
from app.kit.http.replies import JsonReply

router = APIRouter(prefix="/xapi", tags=["xAPI"], route_class=XapiRoute)
public = APIRouter(prefix="/xapi", tags=["xAPI"])
admins = api_router("/v1", "xAPI")

_ONE = {"type": "object"}
_EXAMPLE = {
    "actor": {"mbox": "mailto:ada@example.org"},
    "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
    "object": {"id": "https://quiz.example.org/q/1"},
    "result": {"score": {"raw": 1, "max": 2}},
    "timestamp": "2026-03-02T09:14:00Z",
}


def _takes(schema: dict[str, Any]) -> dict[str, Any]:
    # The routes read the body themselves: a schema would refuse a whole batch for one bad statement.
    content = {"application/json": {"schema": schema, "example": _EXAMPLE}}
    return allow("teacher", "lms", "feed", whole_course=True) | {
        "requestBody": {"required": True, "content": content}
    }


@router.post(
    "/statements",
    response_model=list[str],
    openapi_extra=_takes({"anyOf": [_ONE, {"type": "array", "items": _ONE}]}),
)
async def post_statements(request: Request) -> Response:
    """Take a statement or an array, and give their ids. The key may also be the Basic password.

    A statement that cannot be used is listed in its course's inbox, and never fails the others.
    """
    return JsonReply(await _receive(request, await read_body(request)))


@router.put("/statements", status_code=204, openapi_extra=_takes(_ONE))
async def put_statement(
    request: Request, named: Annotated[str, Query(alias="statementId", json_schema_extra={"format": "uuid"})]
) -> Response:
    """Take one statement under its id."""
    body = await read_body(request)
    if statement_id(named) is None:
        raise Problem("`statementId` must be a UUID.")
    if not isinstance(body, dict):
        raise Problem("PUT takes one statement. POST an array.")
    if statement_id(body.get("id") or named) != statement_id(named):
        raise Problem("The statement's `id` differs from `statementId`.")
    await _receive(request, body | {"id": named})
    return Response(status_code=204)


async def _receive(request: Request, body: object) -> list[str]:
    is_lone = isinstance(body, dict)
    statements = read_statements(body) if is_lone else await run_in_threadpool(read_statements, body)
    conflicts = await intake_of(services(request).database)(Batch(request.state.caller, statements))
    # On 409 Open edX drops a whole batch, so only a lone statement gets it.
    if conflicts and is_lone:
        raise Conflict(CONFLICT)
    return [statement.id for statement in statements]


@public.get("/about", response_model=dict[str, list[str]], openapi_extra={"security": []})
async def about(request: Request) -> Response:
    """The version of xAPI that is spoken here."""
    # Open edX's client refuses a list that holds a version which it does not know.
    headers = reply_headers(request)
    return JsonReply({"version": sorted({VERSION, headers[VERSION_HEADER]})}, headers=headers)


@public.options("/{resource:path}", include_in_schema=False)
async def answer_preflight() -> Response:
    return Response(status_code=204, headers=PREFLIGHT_HEADERS)


@public.api_route("/{resource:path}", methods=["GET", "POST", "PUT", "DELETE"], include_in_schema=False)
async def refuse_the_rest(resource: str) -> Response:
    detail = "This service takes statements by POST and PUT at /xapi/statements. It gives none back."
    if resource == "statements":
        return problem_reply(problem_document(405, detail), HEADERS | {"Allow": "POST, PUT, OPTIONS"})
    return problem_reply(problem_document(404, detail), HEADERS)


@admins.get("/lms-courses")
def list_waiting_answers(database: Db) -> MetLmsCourses:
    """The LMS courses whose answers wait because they came to a course that was tied to none."""
    with database.read() as connection:
        return deciding.list_undecided(connection)


@admins.post("/courses/{course}/lms-courses", status_code=204)
def decide_on_lms_courses(
    decision: Decision, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> None:
    """Tie LMS courses to the course, which lets their waiting answers in, or discard those answers."""
    deciding.decide(database, caller, course_pk, decision)


router.routes.extend([*public.routes, *admins.routes])
