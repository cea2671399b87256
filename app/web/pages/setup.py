"""A course's set-up: its items, its copy for next term and its end."""

from typing import Annotated

from fastapi import Form, Request, Response, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.courses import deletion, documents
from app.courses.compiled import load_compiled
from app.courses.parameters import set_calibration
from app.courses.schemas import Calibration
from app.courses.setup import copying, course_files
from app.courses.setup.schemas import CourseFileOptions
from app.errors import Invalid, validated
from app.evidence.course_edits import removed_items
from app.formats.errors import FormatError
from app.formats.sheets.own_sheets import read_file
from app.kit.fields import Text
from app.kit.http.replies import download
from app.web.messages import about, refusal
from app.web.outline import chapters
from app.web.rendering import course_url, redirect, render, url
from app.web.routing import Fields, page_router
from app.web.sheets import ask_about, questions, sheet_options
from app.web.steps import read_steps

router = page_router("/courses/{course}")
TEACHER = allow("teacher")


@router.get("/setup", openapi_extra=TEACHER)
def setup_page(request: Request, course_pk: CoursePk, database: Db, edit: str = "") -> Response:
    if edit:
        return redirect(request, course_url(request, "setup", "items", edit))
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        steps, removed = read_steps(connection, compiled), removed_items(connection, compiled)
    held = [item for item in removed if item.held]
    return render(
        request, "setup.html", compiled=compiled, chapters=chapters(compiled), steps=steps, held=held
    )


@router.get("/items.csv", openapi_extra=TEACHER)
def download_items(course: str, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        sheet = course_files.course_sheet(load_compiled(connection, course_pk))
    return download(sheet, filename=f"{course}.csv", media_type="text/csv")


@router.post("/file", openapi_extra=TEACHER)
def update_from_file(
    request: Request, course: str, file: UploadFile, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    given = sheet_options(fields)
    dry_run = bool(given.pop("dry_run", False))
    try:
        options = validated(CourseFileOptions, given)
        loaded = course_files.load_course_file(
            database, caller, course, read_file(file.file), options, dry_run=dry_run
        )
    except (FormatError, Invalid) as error:
        return ask_about(request, error, fields)
    return render(
        request, "outcomes/course.html", **loaded._asdict(), course_id=course, asking=questions(fields)
    )


@router.post("/title", openapi_extra=TEACHER)
def set_title(
    request: Request,
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
    title: Annotated[Text, Form()] = "",
) -> Response:
    database.write(
        lambda connection: documents.set_title(connection, caller, course_pk, title.strip() or None)
    )
    return redirect(request, course_url(request, "setup", done="saved"))


@router.post("/calibration-mode", openapi_extra=TEACHER)
def set_calibration_mode(
    request: Request,
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
    calibration: Annotated[Calibration, Form()],
) -> Response:
    database.write(lambda connection: set_calibration(connection, caller, course_pk, calibration))
    return redirect(request, course_url(request, "setup", done="saved"))


@router.post("/typed-items", openapi_extra=TEACHER)
def add_typed_items(
    request: Request, course: str, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    with about("items"):
        change = course_files.load_course_file(database, caller, course, fields.get("items", "")).change
    if change.notes:
        return render(request, "outcomes/course.html", change=change, course_id=course)
    return redirect(request, course_url(request, "setup", done="saved"))


@router.post("/copy", openapi_extra=TEACHER)
def copy_course(
    request: Request, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    title = fields.get("title", "").strip() or None
    copy = database.write(lambda connection: copying.copy_under_title(connection, caller, course_pk, title))
    return redirect(
        request, url("courses", copy.course_id, "setup", done="repeated" if copy.is_repeat else "copied")
    )


@router.post("/delete", openapi_extra=allow("owner"))
def delete_course(
    request: Request, course: str, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    if fields.get("confirm", "").strip() != course:
        raise refusal("confirm", f"To delete the course, type its id: {course}")
    deletion.delete_course(database, caller, course_pk, wait=1)
    return redirect(request, url(done="deleted"))
