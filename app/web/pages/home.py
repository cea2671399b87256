"""The list of courses, and making a new one."""

from fastapi import Request, Response, UploadFile

from app.access.dependencies import CurrentCaller, Db, Paging
from app.access.guard import allow
from app.courses.documents import list_courses, new_course_id
from app.courses.setup import course_files
from app.errors import Invalid
from app.formats.sheets.own_sheets import read_file
from app.kit.db.migrate import SEED_DATA
from app.kit.http.replies import download
from app.web.rendering import redirect, render, url
from app.web.routing import Fields, page_router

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
        data: bytes | str = STARTER_COURSE.read_bytes()
    elif source == "typed":
        data = fields.get("items", "")
    elif file is None or not file.filename:
        raise Invalid("Choose the file that lists the course's items.")
    else:
        data = read_file(file.file)
    with database.read() as connection:
        course_id = new_course_id(connection, caller, wanted=fields.get("id", "").strip(), title=title)
    change = course_files.load_course_file(database, caller, course_id, data, title=title or None)
    if change.notes:
        return render(request, "outcomes/course.html", change=change, course_id=course_id)
    return redirect(request, url("courses", course_id, done="created"))
