from typing import Annotated

from fastapi import Query, Response

from app.access.dependencies import CoursePk, Db, Paging
from app.access.guard import allow, api_router
from app.kit import times
from app.kit.fields import Id
from app.kit.http.replies import JsonReply
from app.kit.paging import MAX_LIMIT
from app.mastery.dates import At, Until, microseconds
from app.mastery.documents import mastery_document
from app.mastery.schemas import StudentMastery
from app.tutoring import explanations, students
from app.tutoring.next_question import next_question
from app.tutoring.schemas.students import (
    CourseHistory,
    ExpectedScores,
    Explanation,
    Gap,
    ItemHistory,
    NextQuestion,
    NextRequest,
    NextSteps,
)
from app.tutoring.views import read_student

router = api_router("/v1/courses/{course}", "Tutoring")


Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT)]
Points = Annotated[int, Query(ge=2, le=200, description="Longer histories are thinned to this many.")]


@router.post("/students/{student}/next", openapi_extra=allow("teacher", "viewer", "lms", "student"))
def choose_next_question(
    student: Id, course_pk: CoursePk, database: Db, body: NextRequest | None = None
) -> NextQuestion:
    """The question that would tell most, or the best one to practise or review. It stores nothing."""
    request = body or NextRequest()
    view = read_student(database, course_pk, student, at=microseconds(request.at), may_be_new=True)
    return next_question(view if request.at else view.today(), request)


@router.get("/students/{student}/predictions", openapi_extra=allow("teacher", "lms"))
def read_predictions(
    student: Id,
    course_pk: CoursePk,
    database: Db,
    page: Paging,
    item: Id | None = None,
    question: Annotated[list[Id] | None, Query(description="Only these. Repeat it for several.")] = None,
) -> ExpectedScores:
    """The chance of a right answer on each question, were it asked next."""
    view = read_student(database, course_pk, student)
    return students.predictions(view, item=item, questions=question, page=page)


@router.get("/students/{student}/next-steps", openapi_extra=allow("teacher", "lms", "student"))
def read_next_steps(student: Id, course_pk: CoursePk, database: Db, limit: Limit = 10) -> NextSteps:
    """The items that the student is ready to learn, and their weak items with the likely cause of each."""
    return students.next_steps(read_student(database, course_pk, student), limit=limit)


@router.get("/students/{student}/items/{item}/gap", openapi_extra=allow("teacher", "lms", "student"))
def read_gap(student: Id, item: Id, course_pk: CoursePk, database: Db) -> Gap:
    """The prerequisites likeliest to be behind a failure on this item."""
    return students.gap(read_student(database, course_pk, student), item)


@router.get(
    "/students/{student}/mastery/as-of",
    openapi_extra=allow("teacher", "lms", "student"),
    response_model=StudentMastery,
)
def read_past_mastery(student: Id, at: Until, course_pk: CoursePk, database: Db) -> Response:
    """Mastery from the records up to a time, under today's course and calibration."""
    view = read_student(database, course_pk, student, at=times.to_microseconds(at))
    return JsonReply(mastery_document(view.compiled.model, view.student.id, view.overlay, at=view.at))


@router.get("/students/{student}/items/{item}/explanation", openapi_extra=allow("teacher", "lms", "student"))
def read_explanation(
    student: Id, item: Id, course_pk: CoursePk, database: Db, page: Paging, at: At = None
) -> Explanation:
    """Why a figure is what it is: the student's own records, and how far each related item moved it."""
    view = read_student(database, course_pk, student, at=microseconds(at))
    return explanations.explain(database, view, item, page=page)


@router.get("/students/{student}/items/{item}/history", openapi_extra=allow("teacher", "lms", "student"))
def read_item_history(
    student: Id, item: Id, course_pk: CoursePk, database: Db, points: Points = explanations.POINTS
) -> ItemHistory:
    """One figure over time."""
    return explanations.item_history(read_student(database, course_pk, student), item, points=points)


@router.get("/students/{student}/history", openapi_extra=allow("teacher", "lms", "student"))
def read_course_history(
    student: Id, course_pk: CoursePk, database: Db, points: Points = explanations.POINTS
) -> CourseHistory:
    """How many items were secure, unclear, weak and not assessed, over time."""
    return explanations.course_history(read_student(database, course_pk, student), points=points)
