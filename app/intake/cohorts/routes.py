from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow, api_router
from app.intake.cohorts import moving
from app.intake.cohorts.schemas import CohortMove
from app.jobs.schemas import JobStarted

router = api_router("/v1/courses/{course}", "Students")


@router.post("/cohort-moves", status_code=202, openapi_extra=allow("teacher"))
def move_cohort(move: CohortMove, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> JobStarted:
    """Copy students into another course, with their evidence on the items that both have.

    This course stays as it is, and a second move adds only what is new. The job's result has `students`,
    `records`, `other_records`, `shared_items`, `unlike_items` and `skipped`.
    """
    return database.write(lambda connection: moving.start_move(connection, caller, course_pk, move))
