"""The whole reteach list, whether reteaching worked, and leaving a faulty question out."""

from typing import Annotated

from fastapi import Path, Request, Response

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.errors import validated
from app.kit.fields import Body, Id
from app.kit.paging import Page
from app.tutoring.classes import reteachings
from app.tutoring.classes.reteach import reteach
from app.tutoring.classes.schemas import ReteachingRequest
from app.tutoring.classes.view import read_class
from app.tutoring.questions import leave_out
from app.web.class_filters import Chosen, class_values
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, page_router
from app.web.windows import window

router = page_router("/courses/{course}")
TEACHER = allow("teacher")
_ITEMS, _LESSONS = 10, 8


class QuestionChoice(Body):
    question: Id
    item: Id  # Whose page shows the result.
    out: bool


@router.get("/reteaching", openapi_extra=TEACHER)
def reteaching_page(request: Request, course_pk: CoursePk, database: Db, filters: Chosen) -> Response:
    with database.read() as connection:
        view = read_class(connection, course_pk, filters.selection())
        checked = reteachings.check_reteachings(connection, view)
        values = class_values(connection, view.compiled, filters)
        listed = reteach(connection, view, page=Page(_ITEMS, filters.after))
    lessons = window(checked.reteachings, number=filters.page, size=_LESSONS)
    return render(request, "reteaching.html", **values, reteach=listed, checked=checked, lessons=lessons)


@router.post("/reteachings", openapi_extra=TEACHER)
def mark_retaught(
    request: Request, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    lesson = validated(ReteachingRequest, fields)
    database.write(lambda connection: reteachings.mark_retaught(connection, caller, course_pk, lesson))
    return redirect(request, course_url(request, "reteaching", section=lesson.section, done="retaught"))


@router.post("/reteachings/{reteaching}/delete", openapi_extra=TEACHER)
def unmark_retaught(
    request: Request,
    reteaching: Annotated[int, Path(ge=1, lt=2**63)],
    course_pk: CoursePk,
    fields: Fields,
    database: Db,
    caller: CurrentCaller,
) -> Response:
    database.write(lambda connection: reteachings.unmark_retaught(connection, caller, course_pk, reteaching))
    return redirect(request, course_url(request, "reteaching", section=fields.get("shown"), done="deleted"))


@router.post("/left-out", openapi_extra=allow("teacher", whole_course=True))
def choose_whether_question_counts(
    request: Request, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    choice = validated(QuestionChoice, fields)
    database.write(
        lambda connection: leave_out(connection, caller, course_pk, choice.question, out=choice.out)
    )
    return redirect(
        request, course_url(request, "items", choice.item, done="left-out" if choice.out else "counts")
    )
