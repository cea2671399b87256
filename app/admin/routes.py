from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow, api_router
from app.admin import privacy
from app.admin.schemas import Erasure, StudentExport, WholeExport
from app.kit.fields import Id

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


@router.delete("/courses/{course}/students/{student}", status_code=204, openapi_extra=allow("teacher"))
def erase_student(student: Id, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Erase a student from this course, under all their ids. It cannot be undone."""
    database.write(lambda connection: privacy.erase_student(connection, caller, course_pk, student))
    database.purge()


@router.get("/students/{student}/export", response_model_exclude_unset=True)
def export_student_everywhere(student: Id, database: Db) -> WholeExport:
    """The export of the student with this id, from every course that has one."""
    return privacy.export_everywhere(database, student)


@router.delete("/students/{student}")
def erase_student_everywhere(student: Id, database: Db, caller: CurrentCaller) -> Erasure:
    """Erase the student with this id from every course that has one. It cannot be undone."""
    return privacy.erase_everywhere(database, caller, student)
