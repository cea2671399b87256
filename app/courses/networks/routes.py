from typing import Annotated

from fastapi import Form, Path, Query, Response, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow, api_router
from app.courses.compiled import load_compiled
from app.courses.networks import exchange
from app.courses.networks.report import compile_report
from app.courses.networks.schemas import CompileReport
from app.courses.schemas import CourseChange
from app.formats.networks import NetworkFormat
from app.formats.sheets.own_sheets import read_file
from app.kit.http.replies import download

router = api_router("/v1/courses/{course}", "Networks")

_MEDIA_TYPES = {"xdsl": "application/xml", "bif": "text/plain"}


@router.get("/junction-tree", openapi_extra=allow("teacher"))
def read_junction_tree(course_pk: CoursePk, database: Db) -> CompileReport:
    """How the course was compiled: the edges added, the cliques, their separators and any edges cut."""
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
    return compile_report(compiled)


@router.get(
    "/network",
    openapi_extra=allow("teacher"),
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def export_network(
    course_pk: CoursePk, database: Db, kind: Annotated[NetworkFormat, Query(alias="format")] = "xdsl"
) -> Response:
    """The course's Bayesian network, to edit in GeNIe or pyAgrum."""
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
    data = exchange.export_network(compiled, kind)
    return download(data, filename=f"{compiled.course.id}.{kind}", media_type=_MEDIA_TYPES[kind])


@router.post(
    "/network",
    openapi_extra=allow("teacher", creates=True),
    responses={201: {"model": CourseChange, "description": "Created"}},
)
def import_network(
    course: Annotated[str, Path(examples=["cpp"])],
    response: Response,
    database: Db,
    caller: CurrentCaller,
    file: UploadFile,
    dry_run: Annotated[bool, Form(description="Report what would change, and store nothing.")] = False,
) -> CourseChange:
    """Create or update a course from XDSL or BIF. Each node is an item, with the file's table."""
    change = exchange.import_network(database, caller, course, read_file(file.file), dry_run=dry_run)
    if change.created and not dry_run:
        response.status_code = 201
    return change
