from itertools import chain
from typing import Annotated

from fastapi import Header, Response
from fastapi.responses import StreamingResponse

from app.access.dependencies import CoursePk, Db, Paging
from app.access.guard import allow, api_router
from app.kit.fields import Id
from app.kit.http.replies import JsonReply
from app.mastery import reports
from app.mastery.dates import At, microseconds
from app.mastery.schemas import MasteryPage, StudentMastery

router = api_router("/v1/courses/{course}", "Mastery")


@router.get(
    "/students/{student}/mastery",
    openapi_extra=allow("teacher", "lms", "student"),
    response_model=StudentMastery,
)
def read_student_mastery(student: Id, course_pk: CoursePk, database: Db, at: At = None) -> Response:
    """What one student knows of every item, reflecting every acknowledged record."""
    return JsonReply(reports.student_mastery(database, course_pk, student, at=microseconds(at)))


@router.get(
    "/mastery",
    openapi_extra=allow("teacher"),
    response_model=MasteryPage,
    responses={200: {"content": {"text/csv": {"example": "student,item,E,F,A,N,level,evidence"}}}},
)
def read_class_mastery(
    course_pk: CoursePk,
    database: Db,
    page: Paging,
    section: Id | None = None,
    at: At = None,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """The class, a page at a time, or with `Accept: text/csv` all of it."""
    if "text/csv" in accept.lower():
        lines = reports.class_csv(database, course_pk, section=section, at=microseconds(at))
        # Reading the first page here lets a failure still become a problem document.
        return StreamingResponse(chain([next(lines)], lines), media_type="text/csv")
    return JsonReply(
        reports.class_mastery(database, course_pk, section=section, at=microseconds(at), page=page)
    )
