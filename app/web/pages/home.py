"""The list of courses, and making a new one."""

from fastapi import Request, Response, UploadFile
from pydantic import Field

from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import allow
from app.courses.documents import list_courses
from app.courses.setup import course_files
from app.errors import validated
from app.formats.courses.moodle_xml import ItemsFrom
from app.formats.sheets.own_sheets import read_file
from app.intake.xapi.deciding import list_undecided
from app.kit.db.migrate import SEED_DATA
from app.kit.fields import Body, Text
from app.kit.http.replies import download
from app.web.messages import about, refusal
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, page_router

router = page_router()
STARTER_COURSE = SEED_DATA / "secondary_maths.csv"


class NewCourse(Body):
    title: Text | None = None
    id: Text | None = None
    items_from: ItemsFrom | None = None
    # A page of ours to go on to, such as the one that ties the course to an LMS.
    next: str | None = Field(default=None, pattern=r"^/[A-Za-z][!-~]*$")


@router.get("/", openapi_extra=allow("teacher", "lms", "student"))
def courses_page(request: Request, database: Db, caller: CurrentCaller, page: Paging) -> Response:
    if caller.role == "student":
        return redirect(request, url("me"))
    with database.read() as connection:
        waiting = caller.role == "admin" and list_undecided(connection).lms_courses
        return render(
            request, "courses.html", listed=list_courses(connection, caller, page=page), waiting=waiting
        )


@router.get("/new-course", openapi_extra=allow("teacher"))
def new_course_page(request: Request, title: str = "", next: str = "") -> Response:
    return render(request, "new_course.html", title=title, next=next)


@router.get("/template.csv", openapi_extra=allow("teacher"))
def download_template() -> Response:
    return download(course_files.template_sheet(), filename="course.csv", media_type="text/csv")


@router.post("/new-course", openapi_extra=allow("teacher"))
def create_course(
    request: Request, fields: Fields, database: Db, caller: CurrentCaller, file: UploadFile | None = None
) -> Response:
    source = fields.get("source")
    form = validated(
        NewCourse, {name: fields[name].strip() for name in NewCourse.model_fields if name in fields}
    )
    if source == "starter":
        data: bytes | str = STARTER_COURSE.read_bytes()
    elif source == "typed":
        data = fields.get("items", "")
    elif file is None or not file.filename:
        raise refusal("file", "Choose the file that lists the course's items.")
    else:
        data = read_file(file.file)
    with about("items" if source == "typed" else "file"):
        created, change = course_files.create_course(
            database, caller, data, title=form.title, wanted_id=form.id or None, items_from=form.items_from
        )
    if form.next:
        return redirect(request, f"{form.next}{'&' if '?' in form.next else '?'}course={created.course_id}")
    if change.notes and not created.is_repeat:
        return render(request, "outcomes/course.html", change=change, course_id=created.course_id)
    return redirect(
        request, url("courses", created.course_id, done="repeated" if created.is_repeat else "created")
    )
