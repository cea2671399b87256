from typing import Annotated

from fastapi import Depends, Path, Query, Response

from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.kit.fields import Id, Text
from app.kit.paging import MAX_LIMIT, Page
from app.mastery.dates import At, Since, microseconds
from app.tutoring import questions
from app.tutoring.classes import lists, progress, reteachings, workbook
from app.tutoring.classes.needs_help import needs_help
from app.tutoring.classes.reports import read_reports
from app.tutoring.classes.reteach import reteach
from app.tutoring.classes.schemas import (
    Distributions,
    Groups,
    NeedsHelp,
    Progress,
    Reports,
    Reteach,
    Reteaching,
    ReteachingRequest,
    Reteachings,
    Review,
    SectionComparison,
    StudentProgress,
)
from app.tutoring.classes.view import Selection, read_class, read_class_today
from app.tutoring.schemas.questions import QualityReport
from app.tutoring.views import read_student

router = api_router("/v1/courses/{course}", "Classes")
TEACHER = allow("teacher")


async def _results(chapter: Text | None = None, since: Since = None, at: At = None) -> Selection:
    return Selection(None, chapter, microseconds(since), microseconds(at))


AllSections = Annotated[Selection, Depends(_results)]


async def _selection(results: AllSections, section: Id | None = None) -> Selection:
    return results._replace(section=section)


Chosen = Annotated[Selection, Depends(_selection)]
Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT)]
Points = Annotated[int, Query(ge=2, le=200, description="Longer series are thinned to this many.")]
After = Annotated[Id | None, Query(description="The `next` of the page before.")]


@router.get("/distributions", openapi_extra=TEACHER)
def read_distributions(
    course_pk: CoursePk, database: Db, chosen: Chosen, page: Paging, item: Id | None = None
) -> Distributions:
    """Where the class stands on each item."""
    with database.read() as connection:
        return lists.distributions(read_class(connection, course_pk, chosen), item=item, page=page)


@router.get("/reteach", openapi_extra=TEACHER)
def read_reteach(
    course_pk: CoursePk, database: Db, chosen: Chosen, limit: Limit = 10, after: After = None
) -> Reteach:
    """What to teach again, among the items that the class has answered."""
    with database.read() as connection:
        return reteach(connection, read_class(connection, course_pk, chosen), page=Page(limit, after))


@router.get("/groups", openapi_extra=TEACHER)
def read_groups(course_pk: CoursePk, database: Db, chosen: Chosen, limit: Limit = 8) -> Groups:
    """Students who share a gap, in at most `limit` groups."""
    with database.read() as connection:
        return lists.groups(read_class(connection, course_pk, chosen), limit=limit)


@router.get("/needs-help", openapi_extra=TEACHER)
def read_needs_help(course_pk: CoursePk, database: Db, chosen: Chosen, limit: Limit = 100) -> NeedsHelp:
    """The few who most need help: stuck despite practice, or weak on much of what was assessed."""
    with database.read() as connection:
        return needs_help(connection, read_class(connection, course_pk, chosen), limit=limit)


@router.get("/review", openapi_extra=TEACHER)
def read_review(
    course_pk: CoursePk, database: Db, chosen: Chosen, limit: Limit = 10, after: After = None
) -> Review:
    """What was secure and is due for review today, or at `at`."""
    with database.read() as connection:
        return lists.review(read_class_today(connection, course_pk, chosen), page=Page(limit, after))


@router.post("/reteachings", openapi_extra=TEACHER, status_code=201)
def mark_retaught(
    body: ReteachingRequest, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> Reteaching:
    """Note that an item was retaught. Sending the same again gives the same reteaching."""
    made = database.write(lambda connection: reteachings.mark_retaught(connection, caller, course_pk, body))
    with database.read() as connection:
        view = read_class(connection, course_pk, Selection(body.section))
        return reteachings.check_reteaching(connection, view, made)


@router.get("/reteachings", openapi_extra=TEACHER)
def read_reteachings(
    course_pk: CoursePk, database: Db, chosen: Chosen, page: Paging, item: Id | None = None
) -> Reteachings:
    """Whether each reteaching worked: marks before and after, and who is still weak."""
    with database.read() as connection:
        view = read_class(connection, course_pk, chosen)
        return reteachings.check_reteachings(connection, view, item=item, page=page)


@router.delete("/reteachings/{reteaching}", openapi_extra=TEACHER, status_code=204)
def unmark_retaught(
    reteaching: Annotated[int, Path(ge=1, lt=2**63)], course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> None:
    """Take back a reteaching that was marked by mistake."""
    database.write(lambda connection: reteachings.unmark_retaught(connection, caller, course_pk, reteaching))


@router.get("/progress", openapi_extra=TEACHER)
def read_progress(
    course_pk: CoursePk, database: Db, chosen: Chosen, points: Points = progress.POINTS
) -> Progress:
    """Growth on items that were asked again, overall and by chapter, and who is slipping."""
    with database.read() as connection:
        return progress.class_progress(connection, course_pk, chosen, points=points)


@router.get("/students/{student}/progress", openapi_extra=allow("teacher", "lms"))
def read_student_progress(
    student: Id,
    course_pk: CoursePk,
    database: Db,
    chapter: Text | None = None,
    at: At = None,
    points: Points = progress.POINTS,
) -> StudentProgress:
    """One student's growth on items that were asked again."""
    view = read_student(database, course_pk, student, at=microseconds(at))
    return progress.student_progress(view, chapter=chapter, points=points)


@router.get("/section-comparison", openapi_extra=TEACHER)
def compare_sections(course_pk: CoursePk, database: Db, chosen: AllSections) -> SectionComparison:
    """Sections side by side, with their uncertainty."""
    with database.read() as connection:
        return progress.compare_sections(connection, course_pk, chosen)


@router.get("/reports", openapi_extra=TEACHER)
def read_parents_reports(
    course_pk: CoursePk, database: Db, chosen: Chosen, page: Paging, student: Id | None = None
) -> Reports:
    """Reports for parents, on one student or on each of a class."""
    with database.read() as connection:
        return read_reports(connection, course_pk, chosen, student=student, page=page)


@router.get(
    "/workbook",
    openapi_extra=TEACHER,
    response_class=Response,
    responses={200: {"content": {workbook.MEDIA_TYPE: {}}}},
)
def read_workbook(course_pk: CoursePk, database: Db, chosen: Chosen) -> Response:
    """An Excel workbook with a row for each student, and scores by chapter and item."""
    with database.read() as connection:
        return workbook.download(connection, read_class(connection, course_pk, chosen))


@router.get("/question-quality", openapi_extra=TEACHER)
def read_question_quality(
    course_pk: CoursePk, database: Db, page: Paging, item: Id | None = None
) -> QualityReport:
    """Questions that look mis-keyed, do not tell students apart, or are too easy or too hard."""
    with database.read() as connection:
        return questions.question_quality(connection, course_pk, item=item, page=page)


@router.put("/left-out/{question}", openapi_extra=allow("teacher", whole_course=True), status_code=204)
def leave_question_out(question: Id, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Stop counting a question's answers. They stay stored."""
    database.write(lambda connection: questions.leave_out(connection, caller, course_pk, question, out=True))


@router.delete("/left-out/{question}", openapi_extra=allow("teacher", whole_course=True), status_code=204)
def count_question_again(question: Id, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Count a question that was left out, with all its answers."""
    database.write(lambda connection: questions.leave_out(connection, caller, course_pk, question, out=False))
