from app.access.dependencies import CurrentCaller, Db
from app.access.guard import allow, api_router
from app.jobs import queue
from app.jobs.schemas import JobState

router = api_router("/v1/jobs", "Jobs")


@router.get("/{job}", openapi_extra=allow("teacher", "lms"))
def read_job(job: str, database: Db, caller: CurrentCaller) -> JobState:
    """How far a job has come, and then its result or its error. Jobs are kept for seven days."""
    with database.read() as connection:
        return queue.read_job(connection, caller, job)
