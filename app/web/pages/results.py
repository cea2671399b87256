"""Uploading quiz results, and undoing an import."""

from fastapi import Request, Response, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.errors import Invalid, validated
from app.intake.files import history, undoing
from app.intake.files.schemas import ImportOptions
from app.intake.files.starting import start_import
from app.web.pages.jobs import follow
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, page_router

router = page_router("/courses/{course}/results")
TEACHER = allow("teacher")
_POINTS = "max_points:"


@router.get("", openapi_extra=TEACHER)
def results_page(request: Request, course_pk: CoursePk, database: Db, page: Paging) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        listed = history.list_imports(connection, course_pk, page=page)
    return render(request, "results.html", compiled=compiled, listed=listed)


@router.post("", openapi_extra=TEACHER)
def upload_results(
    request: Request,
    course_pk: CoursePk,
    file: UploadFile,
    fields: Fields,
    database: Db,
    caller: CurrentCaller,
) -> Response:
    options = validated(ImportOptions, {"random_questions": "ask"} | _with_points_gathered(fields))
    started = start_import(database, caller, course_pk, file.file, options=options, file_name=file.filename)
    return follow(request, started)


@router.post("/{import_id}/undo", openapi_extra=TEACHER)
def undo_import(
    request: Request, import_id: int, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> Response:
    undoing.undo_import(database, caller, course_pk, import_id)
    return redirect(request, course_url(request, "results", done="undone"))


def _with_points_gathered(fields: dict[str, str]) -> dict[str, object]:
    """The form has a field for each question's maximum, where the API takes one object."""
    options: dict[str, object] = {name: text for name, text in fields.items() if not name.startswith(_POINTS)}
    try:
        points = {name.removeprefix(_POINTS): float(fields[name]) for name in fields if name not in options}
    except ValueError:
        raise Invalid("Each maximum must be a number.") from None
    return options | ({"max_points": points} if points else {})
