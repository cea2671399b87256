"""The student's own page."""

from fastapi import Request, Response

from app.access.dependencies import CurrentCaller, Db
from app.access.guard import allow
from app.students.directory import own_student
from app.tutoring.own_view import own_view
from app.tutoring.views import read_student
from app.web.rendering import render
from app.web.routing import page_router

router = page_router()


@router.get("/me", openapi_extra=allow("student"))
def own_page(request: Request, database: Db, caller: CurrentCaller) -> Response:
    with database.read() as connection:
        course_pk, student = own_student(connection, caller)
    view = read_student(database, course_pk, student.id).today()
    return render(request, "me.html", compiled=view.compiled, student=student, own=own_view(view))
