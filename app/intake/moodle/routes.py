from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.intake.lms import links
from app.intake.lms.schemas import LinkState
from app.intake.moodle import connecting, sites
from app.intake.moodle.schemas import ConnectionRequest, Site, SitePage, SiteRequest
from app.jobs.schemas import JobStarted

router = api_router("/v1", "LMS")
TEACHER = allow("teacher", whole_course=True)


@router.post("/moodle-sites", status_code=201)
def add_moodle_site(request: SiteRequest, database: Db, caller: CurrentCaller) -> Site:
    """Let teachers connect courses of this Moodle. Registering it for LTI does that too."""
    return database.write(lambda connection: sites.add_site(connection, caller, request.url))


@router.get("/moodle-sites")
def list_moodle_sites(database: Db, page: Paging) -> SitePage:
    with database.read() as connection:
        return sites.list_sites(connection, page=page)


@router.delete("/moodle-sites/{site}", status_code=204)
def remove_moodle_site(site: str, database: Db, caller: CurrentCaller) -> None:
    """Disconnect its courses and delete their tokens. Their evidence stays."""
    database.write(lambda connection: sites.remove_site(connection, caller, site))


@router.put("/courses/{course}/moodle", status_code=202, openapi_extra=TEACHER)
def connect_moodle(
    request: ConnectionRequest, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> JobStarted:
    """Connect a Moodle course that the caller teaches, or replace the token, and start a sync."""
    return connecting.connect(database, caller, course_pk, request)


@router.get("/courses/{course}/moodle", openapi_extra=TEACHER)
def read_moodle_connection(course_pk: CoursePk, database: Db) -> LinkState:
    """When the sync last ran, what it brought, and what stops it."""
    with database.read() as connection:
        return links.require_link(connection, course_pk, "moodle-sync")


@router.post("/courses/{course}/moodle/sync", status_code=202, openapi_extra=TEACHER)
def sync_moodle(course_pk: CoursePk, database: Db, caller: CurrentCaller) -> JobStarted:
    """Sync now. While a sync is waiting or running, this gives its job."""
    return database.write(lambda connection: links.start(connection, caller, course_pk, "moodle-sync"))


@router.delete("/courses/{course}/moodle", status_code=204, openapi_extra=TEACHER)
def disconnect_moodle(course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Stop syncing and delete the token. What has arrived stays."""
    database.write(lambda connection: sites.disconnect(connection, caller, course_pk))
