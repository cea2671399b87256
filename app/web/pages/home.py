"""The list of courses, and making a new one."""

import re
import unicodedata
from itertools import count

from fastapi import Request, Response, UploadFile
from sqlalchemy import Connection, select

from app.access.callers import Caller
from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import allow
from app.access.tables import key_courses
from app.courses.documents import list_courses
from app.courses.setup import course_files
from app.courses.versions import find_course
from app.errors import Conflict, Invalid, NotFound
from app.formats.sheets.own_sheets import read_file
from app.kit.db.migrate import SEED_DATA
from app.kit.fields import is_course_id
from app.kit.http.replies import download
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, page_router
from app.web.typed_items import typed_course_file

router = page_router()
STARTER_COURSE = SEED_DATA / "secondary_maths.csv"


@router.get("/", openapi_extra=allow("teacher", "lms"))
def courses_page(request: Request, database: Db, caller: CurrentCaller, page: Paging) -> Response:
    with database.read() as connection:
        return render(request, "courses.html", listed=list_courses(connection, caller, page=page))


@router.get("/new-course", openapi_extra=allow("teacher"))
def new_course_page(request: Request) -> Response:
    return render(request, "new_course.html")


@router.get("/template.csv", openapi_extra=allow("teacher"))
def download_template() -> Response:
    return download(course_files.template_sheet(), filename="course.csv", media_type="text/csv")


@router.post("/new-course", openapi_extra=allow("teacher"))
def create_course(
    request: Request, fields: Fields, database: Db, caller: CurrentCaller, file: UploadFile | None = None
) -> Response:
    source, title = fields.get("source"), fields.get("title", "").strip()
    if source == "starter":
        data = STARTER_COURSE.read_bytes()
    elif source == "typed":
        data = typed_course_file(fields.get("items", ""))
    elif file is None or not file.filename:
        raise Invalid("Choose the file that lists the course's items.")
    else:
        data = read_file(file.file)
    with database.read() as connection:
        name = new_course_id(connection, caller, wanted=fields.get("id", "").strip(), title=title)
    change = course_files.load_course_file(database, caller, name, data, title=title or None)
    if change.notes:
        return render(request, "outcomes/course.html", change=change, course_pk=name)
    return redirect(request, url("courses", name, done="created"))


def new_course_id(connection: Connection, caller: Caller, *, wanted: str, title: str) -> str:
    """The id asked for, or a free one made from the title. A new course must never replace another."""
    if wanted:
        if is_course_id(wanted) and _is_taken(connection, wanted):
            raise Conflict(f"The id {wanted!r} is taken. Choose another.")
        return wanted
    letters = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    stem = "-".join(re.findall(r"[a-z0-9]+", letters))[:50] or "course"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    # A key can list a course before it exists, and its holder must not gain this one by coincidence.
    listed = set(
        connection.scalars(select(key_courses.c.course).where(key_courses.c.key_id != caller.key_id))
    )
    return next(name for name in names if name not in listed and not _is_taken(connection, name))


def _is_taken(connection: Connection, name: str) -> bool:
    try:
        find_course(connection, name)
    except NotFound:
        return False
    return True
