"""The list of courses, and making a new one."""

from fastapi import Request, Response, UploadFile
from pydantic import Field

from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import allow
from app.courses.documents import list_courses
from app.courses.setup import course_files
from app.courses.setup.schemas import CourseFileOptions
from app.errors import validated
from app.formats.errors import FormatError
from app.formats.sheets.own_sheets import read_file
from app.intake.xapi.deciding import list_undecided
from app.kit.db.migrate import SEED_DATA
from app.kit.fields import Text
from app.kit.http.replies import download
from app.web.messages import about, refusal
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, page_router
from app.web.sheets import ask_about, questions, sheet_options

router = page_router()
STARTER_COURSE = SEED_DATA / "secondary_maths.csv"


class NewCourse(CourseFileOptions):
    id: Text | None = None
    dry_run: bool = False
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
    given = sheet_options(fields)
    source, typed = given.pop("source", "file"), given.pop("items", "")
    if source != "file":
        # A preview of a file may still be on the form.
        given = {name: text for name, text in given.items() if name in ("title", "id", "next")}
    form = validated(NewCourse, given)
    if source == "starter":
        data: bytes | str = STARTER_COURSE.read_bytes()
    elif source == "typed":
        data = typed
    elif file is None or not file.filename:
        raise refusal("file", "Choose the file that lists the course's items.")
    else:
        data = read_file(file.file)
    with about("items" if source == "typed" else "file"):
        try:
            change, layout, created = course_files.create_course(
                database, caller, data, form, wanted_id=form.id, dry_run=form.dry_run
            )
        except FormatError as error:
            if source != "file":
                raise
            return ask_about(request, error, fields)
    if created is None:
        return render(request, "outcomes/course.html", change=change, layout=layout, asking=questions(fields))
    if form.next:
        return redirect(request, f"{form.next}{'&' if '?' in form.next else '?'}course={created.course_id}")
    return redirect(
        request, url("courses", created.course_id, done="repeated" if created.is_repeat else "created")
    )
