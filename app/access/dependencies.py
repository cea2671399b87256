"""What a guarded route can ask for. They are async only so that FastAPI spends no thread on them."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from app.access.callers import Caller
from app.access.limits import limited
from app.access.services import services
from app.kit.db.database import Database
from app.kit.fields import Id
from app.kit.paging import MAX_LIMIT, Page


def database_for(request: Request) -> Database:
    """The database, limited to the students whom the request's caller may see."""
    database, caller = services(request).database, request.scope["state"].get("caller")
    if caller is None:
        return database
    # A person's sections differ from course to course. Outside one they see no student, except by `seen_by`.
    if caller.person_id and caller.role != "admin" and "course" not in request.path_params:
        caller = caller._replace(sections=())
    return limited(database, caller)


async def _database(request: Request) -> Database:
    return database_for(request)


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _course_pk(request: Request, course: Annotated[str, Path(examples=["cpp"])]) -> int:
    course_pk: int = request.state.course_pk
    return course_pk


async def _page(
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = MAX_LIMIT,
    after: Annotated[Id | None, Query(description="The `next` of the page before.")] = None,
) -> Page:
    return Page(limit, after)


Db = Annotated[Database, Depends(_database)]
CurrentCaller = Annotated[Caller, Depends(_caller)]
# The row id of the course in the path, which exists and which the caller reaches.
CoursePk = Annotated[int, Depends(_course_pk)]
Paging = Annotated[Page, Depends(_page)]
