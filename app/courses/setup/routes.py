from typing import Annotated, Any

from fastapi import Form, Path, Response, UploadFile
from pydantic import Field

from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.courses.compiled import load_compiled
from app.courses.documents import read_course
from app.courses.schemas import CourseChange, CourseDocument
from app.courses.setup import copying, course_files, question_map, suggesting
from app.courses.setup.schemas import CopyRequest, CourseFileOptions, MapChange, MapOptions, SuggestionPage
from app.formats.sheets.own_sheets import read_file
from app.intake.inbox.reading import waiting_questions
from app.kit.http.replies import download

router = api_router("/v1", "Course set-up")

_SHEET: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"text/csv": {}}}}}
_MULTIPART = "multipart/form-data"
_DRY_RUN = "Report what would change, and store nothing."


class CourseFileForm(CourseFileOptions):
    file: UploadFile
    nodes: UploadFile | None = None
    dry_run: bool = Field(False, description=_DRY_RUN)


class MapForm(MapOptions):
    file: UploadFile
    dry_run: bool = Field(False, description=_DRY_RUN)


@router.get("/templates/course", openapi_extra=allow("teacher"), **_SHEET)
def download_template() -> Response:
    """A small course sheet to start from."""
    return download(course_files.template_sheet(), filename="course.csv", media_type="text/csv")


@router.post(
    "/courses/{course}/file",
    openapi_extra=allow("teacher", creates=True),
    responses={201: {"model": CourseChange, "description": "Created"}},
)
def load_course_file(
    course: Annotated[str, Path(examples=["cpp"])],
    response: Response,
    database: Db,
    caller: CurrentCaller,
    form: Annotated[CourseFileForm, Form(media_type=_MULTIPART)],
) -> CourseChange:
    """Create or update a course from a sheet, an edge list, a Moodle, Canvas or CASE framework, or JSON.

    A question bank in Moodle XML adds its tags or categories as items.
    `nodes` gives an edge list its titles and lone items.
    """
    data, nodes = read_file(form.file.file), read_file(form.nodes.file) if form.nodes else None
    change = course_files.load_course_file(
        database, caller, course, data, form, nodes=nodes or None, dry_run=form.dry_run
    ).change
    if change.created and not form.dry_run:
        response.status_code = 201
    return change


@router.get("/courses/{course}/file", openapi_extra=allow("teacher"), **_SHEET)
def download_course_sheet(course: str, course_pk: CoursePk, database: Db) -> Response:
    """The items and prerequisites as a sheet, to edit and send back."""
    with database.read() as connection:
        sheet = course_files.course_sheet(load_compiled(connection, course_pk))
    return download(sheet, filename=f"{course}.csv", media_type="text/csv")


@router.get("/courses/{course}/question-map", openapi_extra=allow("teacher"), **_SHEET)
def download_question_map(course: str, course_pk: CoursePk, database: Db) -> Response:
    """Every question as a sheet: the unmapped ones first, with their wording and suggested items."""
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        sheet = question_map.question_sheet(connection, compiled, waiting_questions(connection, compiled))
    return download(sheet, filename=f"{course}-questions.csv", media_type="text/csv")


@router.post("/courses/{course}/question-map", openapi_extra=allow("teacher"))
def load_question_map(
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
    form: Annotated[MapForm, Form(media_type=_MULTIPART)],
) -> MapChange:
    """Apply a filled-in map or a bank in Moodle XML, or take wording from Moodle's Responses report."""
    return question_map.load_question_map(
        database, caller, course_pk, read_file(form.file.file), form, dry_run=form.dry_run
    )[0]


@router.get("/courses/{course}/suggestions", openapi_extra=allow("teacher"))
def suggest_items(course_pk: CoursePk, database: Db, page: Paging) -> SuggestionPage:
    """The unmapped questions, with the items that their wording points to. None counts until it is mapped."""
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        waiting = waiting_questions(connection, compiled)
        return suggesting.suggest_items(connection, compiled, waiting, page=page)


@router.post(
    "/courses/{course}/copy",
    status_code=201,
    openapi_extra=allow("teacher"),
    response_model_exclude_unset=True,
)
def copy_course(
    body: CopyRequest, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> CourseDocument:
    """Copy a course with its question map and fitted parameters, and without its students."""
    copy_pk = database.write(lambda connection: copying.copy_course(connection, caller, course_pk, body))
    with database.read() as connection:
        return read_course(connection, copy_pk)
