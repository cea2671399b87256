from fastapi import Response

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow, api_router
from app.admin import privacy
from app.admin.schemas import Erasure, StudentExport, WholeExport
from app.jobs.schemas import JobStarted
from app.kit.fields import Id
from app.kit.http.replies import JsonReply

router = api_router("/v1", "Privacy")


@router.get(
    "/courses/{course}/students/{student}/export",
    openapi_extra=allow("teacher"),
    response_model_exclude_unset=True,
)
def export_student(student: Id, course_pk: CoursePk, database: Db) -> StudentExport:
    """Everything that this course holds about a student, under all their ids."""
    with database.read() as connection:
        return privacy.export_student(database, connection, course_pk, student)


@router.delete(
    "/courses/{course}/students/{student}",
    status_code=204,
    responses={
        202: {"model": JobStarted, "description": "Erased. The job clears the disk once a long read ends."}
    },
    openapi_extra=allow("teacher"),
)
def erase_student(student: Id, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> Response:
    """Erase a student from this course, under all their ids. Nothing sent for them is stored from then on."""
    started = privacy.erase(database, caller, course_pk, student)
    return JsonReply(started.model_dump(), 202) if started else Response(status_code=204)


@router.get("/students/{student}/export", response_model_exclude_unset=True)
def export_student_everywhere(student: Id, database: Db) -> WholeExport:
    """The export of the student with this id, from every course that has one."""
    return privacy.export_everywhere(database, student)


@router.delete("/students/{student}", responses={202: {"model": Erasure}}, response_model_exclude_none=True)
def erase_student_everywhere(student: Id, database: Db, caller: CurrentCaller, response: Response) -> Erasure:
    """Erase the student with this id from every course that has one. It cannot be undone."""
    erasure = privacy.erase_everywhere(database, caller, student)
    response.status_code = 202 if erasure.job else 200
    return erasure
