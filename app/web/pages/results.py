"""Uploading quiz results, and undoing an import."""

from fastapi import Request, Response, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.errors import Invalid, validated
from app.formats.errors import FormatError
from app.intake.files import history, undoing
from app.intake.files.previewing import preview_file
from app.intake.files.schemas import ImportOptions
from app.intake.files.starting import start_import
from app.web.pages.jobs import follow
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, page_router
from app.web.sheets import ask_about, questions, sheet_options

router = page_router("/courses/{course}/results")
TEACHER = allow("teacher")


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
    given = {"random_questions": "ask"} | sheet_options(fields)
    if "dry_run" not in given:
        options = validated(ImportOptions, given)
        return follow(
            request,
            start_import(database, caller, course_pk, file.file, options=options, file_name=file.filename),
        )
    try:
        preview = preview_file(database, caller, course_pk, file.file, given, file_name=file.filename or "")
    except (FormatError, Invalid) as error:
        return ask_about(request, error, fields)
    return render(
        request,
        "outcomes/import_preview.html",
        results=preview.results,
        report=preview.report,
        students=preview.students,
        asking=questions(fields, preview.assumed),
    )


@router.post("/{import_id}/undo", openapi_extra=TEACHER)
def undo_import(
    request: Request, import_id: int, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> Response:
    undoing.undo_import(database, caller, course_pk, import_id)
    return redirect(request, course_url(request, "results", done="undone"))
