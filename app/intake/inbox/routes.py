from app.access.dependencies import CoursePk, Db
from app.access.guard import allow, api_router
from app.intake.inbox import reading
from app.intake.inbox.schemas import Inbox

router = api_router("/v1/courses/{course}/inbox", "Inbox")


@router.get("", openapi_extra=allow("teacher"))
def read_inbox(course_pk: CoursePk, database: Db) -> Inbox:
    """What arrived, what was ignored or rejected and why, and which questions wait for a mapping."""
    with database.read() as connection:
        return reading.read_inbox(connection, course_pk)
