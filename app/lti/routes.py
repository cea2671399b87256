from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.intake.lms import links
from app.intake.lms.schemas import LinkState
from app.jobs.schemas import JobStarted
from app.lti import contexts, platforms, registration, scores
from app.lti.schemas import (
    Platform,
    PlatformPage,
    PlatformRequest,
    RegistrationLink,
    RegistrationRequest,
    ScorePreview,
    ScoreRequest,
)

router = api_router("/v1", "LMS")
TEACHER = allow("teacher", whole_course=True)


@router.post("/platforms", status_code=201)
def add_platform(request: PlatformRequest, database: Db, caller: CurrentCaller) -> Platform:
    """Register an LTI 1.3 platform by hand. Give it the addresses /lti/login, /lti/launch and /lti/jwks."""
    return database.write(lambda connection: platforms.add_platform(connection, caller, request))


@router.get("/platforms")
def list_platforms(database: Db, page: Paging) -> PlatformPage:
    with database.read() as connection:
        return platforms.list_platforms(connection, page=page)


@router.put("/platforms/{platform}")
def change_platform(platform: str, request: PlatformRequest, database: Db, caller: CurrentCaller) -> Platform:
    """Replace a platform's deployments and addresses."""
    return database.write(lambda connection: platforms.change_platform(connection, caller, platform, request))


@router.delete("/platforms/{platform}", status_code=204)
def remove_platform(platform: str, database: Db, caller: CurrentCaller) -> None:
    """End its launches. Its courses and their evidence stay."""
    database.write(lambda connection: platforms.remove_platform(connection, caller, platform))


@router.post("/registration-links", status_code=201)
def make_registration_link(
    request: RegistrationRequest, database: Db, caller: CurrentCaller
) -> RegistrationLink:
    """An address to paste into an LMS, which then registers itself. It lasts a day."""
    return database.write(lambda connection: registration.make_link(connection, caller, request))


@router.get("/courses/{course}/lti", openapi_extra=TEACHER)
def read_lti_link(course_pk: CoursePk, database: Db) -> LinkState:
    """The LMS course that opens this one, and how its class list last arrived."""
    with database.read() as connection:
        return links.require_link(connection, course_pk, "lti-roster")


@router.delete("/courses/{course}/lti", status_code=204, openapi_extra=allow("owner"))
def remove_lti_link(course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """The next teacher to launch chooses a course again."""
    database.write(lambda connection: contexts.unlink_course(connection, caller, course_pk))


@router.post("/courses/{course}/lti/roster", status_code=202, openapi_extra=TEACHER)
def fetch_lti_roster(course_pk: CoursePk, database: Db, caller: CurrentCaller) -> JobStarted:
    """Fetch the class list now."""
    return database.write(lambda connection: links.start(connection, caller, course_pk, "lti-roster"))


@router.get("/courses/{course}/lti/scores", openapi_extra=TEACHER)
def preview_lti_scores(course_pk: CoursePk, database: Db) -> ScorePreview:
    """What would be sent to the LMS's gradebook."""
    return scores.preview(database, course_pk)


@router.post("/courses/{course}/lti/scores", status_code=202, openapi_extra=TEACHER)
def send_lti_scores(
    request: ScoreRequest, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> JobStarted:
    """Send these chapters' scores once. That can change course totals in the LMS."""
    return scores.start_sending(database, caller, course_pk, request)
