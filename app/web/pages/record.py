"""One student's record: their name, ids and sections, their own link, and their export and erasure."""

from fastapi import Request, Response

from app.access import student_tokens
from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.admin import privacy
from app.admin.schemas import WholeExport
from app.courses.compiled import load_compiled
from app.errors import validated
from app.kit.db.database import Database
from app.kit.http.replies import download
from app.students import aliases, directory, tokens
from app.students.schemas import Aliases, Profile
from app.web import wording
from app.web.messages import refusal
from app.web.readable_export import readable_export
from app.web.rendering import course_url, redirect, render
from app.web.rights import site_of
from app.web.routing import Fields, page_router

router = page_router("/courses/{course}/students/{student}")
TEACHER = allow("teacher")
_LINK_HOURS = 24 * 366


@router.get("/record", openapi_extra=TEACHER)
def record_page(request: Request, student: str, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        found = directory.find_student(connection, course_pk, student)
        return render(
            request,
            "people/record.html",
            compiled=load_compiled(connection, course_pk),
            student=found,
            described=directory.describe_students(connection, [found])[0],
            sections=directory.list_sections(connection, course_pk),
            link_until=student_tokens.last_expiry(connection, directory.family_rows(connection, found)),
        )


@router.post("/name", openapi_extra=TEACHER)
def rename(
    request: Request, student: str, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    profile = validated(Profile, {"display_name": fields.get("display_name", "").strip() or None})
    _require(database, course_pk, student)
    database.write(lambda connection: directory.save_profile(connection, caller, course_pk, student, profile))
    return _back(request, done="changed")


@router.post("/merge", openapi_extra=TEACHER)
def merge(
    request: Request, student: str, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    other = validated(Aliases, {"aliases": [fields.get("aliases", "").strip()]}).aliases
    _require(database, course_pk, student)
    database.write(lambda connection: aliases.merge(connection, caller, course_pk, student, other))
    return _back(request, done="changed")


@router.post("/split", openapi_extra=TEACHER)
def split(
    request: Request, student: str, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    database.write(
        lambda connection: aliases.split(connection, caller, course_pk, student, fields.get("alias", ""))
    )
    return _back(request, done="changed")


@router.post("/link", openapi_extra=TEACHER)
def give_link(
    request: Request, student: str, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> Response:
    _require(database, course_pk, student)
    token = database.write(lambda c: tokens.give_token(c, caller, course_pk, student, hours=_LINK_HOURS))
    made = {"link": f"{site_of(request)}/enter/{token.key}", "expires": token.expires}
    back = course_url(request, "students", student, "record")
    return render(
        request,
        "outcomes/link.html",
        status=201,
        made=made,
        title="The student's link",
        back=back,
        reusable=True,
    )


@router.post("/link/withdrawal", openapi_extra=TEACHER)
def withdraw_links(
    request: Request, student: str, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> Response:
    database.write(lambda connection: tokens.withdraw_tokens(connection, caller, course_pk, student))
    return _back(request, done="withdrawn")


@router.get("/export.html", openapi_extra=TEACHER)
def download_readable_export(student: str, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        export = privacy.export_student(database, connection, course_pk, student)
        page = readable_export(connection, WholeExport(courses=[export], elsewhere=[]), student=student)
    return download(page, filename="student-record.html", media_type="text/html")


@router.get("/export.json", openapi_extra=TEACHER)
def download_export(student: str, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        export = privacy.export_student(database, connection, course_pk, student)
    text = export.model_dump_json(exclude_unset=True, indent=2)
    return download(text, filename="student-record.json", media_type="application/json")


@router.post("/erasure", openapi_extra=TEACHER)
def erase(
    request: Request, student: str, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    name = wording.name(_require(database, course_pk, student))
    if fields.get("confirm", "").casefold().split() != name.casefold().split():
        raise refusal("confirm", f"To erase them, type: {name}")
    delayed = privacy.erase(database, caller, course_pk, student)
    return redirect(request, course_url(request, "students", done="erasing" if delayed else "erased"))


def _require(database: Database, course_pk: int, student: str) -> directory.Student:
    """A stale page must not bring back a student who has been erased."""
    with database.read() as connection:
        return directory.find_student(connection, course_pk, student)


def _back(request: Request, *, done: str) -> Response:
    return redirect(
        request, course_url(request, "students", request.path_params["student"], "record", done=done)
    )
