"""A course's set-up: its items, its roster, its copy for next term and its end."""

from typing import Annotated

from fastapi import Form, Request, Response, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.courses import deletion, documents
from app.courses.compiled import load_compiled
from app.courses.schemas import CourseSettings
from app.courses.setup import copying, course_files
from app.errors import Invalid, validated
from app.formats.sheets.own_sheets import read_file
from app.intake.inbox.reading import read_inbox
from app.kit.fields import Id
from app.kit.http.replies import download
from app.students.rosters.loading import load_roster
from app.web.rendering import course_url, redirect, render, url
from app.web.routing import Fields, page_router
from app.web.steps import read_steps

router = page_router("/courses/{course}")
TEACHER = allow("teacher")


@router.get("/setup", openapi_extra=TEACHER)
def setup_page(request: Request, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        return render(request, "setup.html", compiled=compiled, steps=read_steps(connection, compiled))


@router.get("/items.csv", openapi_extra=TEACHER)
def download_items(course: str, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        sheet = course_files.course_sheet(load_compiled(connection, course_pk))
    return download(sheet, filename=f"{course}.csv", media_type="text/csv")


@router.post("/file", openapi_extra=TEACHER)
def update_from_file(
    request: Request, course: str, file: UploadFile, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    change = course_files.load_course_file(
        database, caller, course, read_file(file.file), dry_run="dry_run" in fields
    )
    return render(request, "outcomes/course.html", change=change, course_id=course)


@router.post("/title", openapi_extra=TEACHER)
def set_title(
    request: Request, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    settings = validated(CourseSettings, {"title": fields.get("title", "").strip() or None})
    database.write(lambda connection: documents.change_settings(connection, caller, course_pk, settings))
    return redirect(request, course_url(request, "setup", done="saved"))


@router.post("/typed-items", openapi_extra=TEACHER)
def add_typed_items(
    request: Request, course: str, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    change = course_files.load_course_file(database, caller, course, fields.get("items", ""))
    if change.notes:
        return render(request, "outcomes/course.html", change=change, course_id=course)
    return redirect(request, course_url(request, "setup", done="saved"))


@router.post("/roster", openapi_extra=TEACHER)
def upload_roster(
    request: Request,
    course_pk: CoursePk,
    file: UploadFile,
    database: Db,
    caller: CurrentCaller,
    site: Annotated[Id | None, Form()] = None,
    dry_run: Annotated[bool, Form()] = False,
) -> Response:
    change = load_roster(database, caller, course_pk, read_file(file.file), site=site, dry_run=dry_run)
    return render(request, "outcomes/roster.html", change=change)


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
        raise Invalid(f"To delete the course, type its id: `{course}`.")
    deletion.delete_course(database, caller, course_pk, wait=1)
    return redirect(request, url(done="deleted"))


@router.get("/inbox", openapi_extra=TEACHER)
def inbox_page(request: Request, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        compiled, inbox = load_compiled(connection, course_pk), read_inbox(connection, course_pk)
    return render(request, "inbox.html", compiled=compiled, inbox=inbox)
