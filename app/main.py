"""The application: every subject's routes and job handlers, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib import import_module
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.access.origins import ListedOrigins
from app.access.services import Services
from app.admin.health.metrics import observe
from app.jobs.runner import Runner
from app.kit.db.database import Database
from app.kit.http.front import Front
from app.kit.http.openapi import complete_openapi
from app.kit.http.problems import handle_failures
from app.kit.logs import configure_logging
from app.kit.runtime import collect_garbage_rarely, prepare_to_serve
from app.mastery.warm_up import warm_up
from app.settings import Settings
from app.web import unknown_address

# Routes are tried in this order, so the busiest come first.
SUBJECTS = (
    "evidence", "mastery", "intake.xapi", "courses", "students", "tutoring", "tutoring.classes",
    "mastery.calibration",
    "intake.files", "intake.inbox", "courses.setup", "students.rosters", "courses.networks", "grades",
    "grades.forecast", "intake.cohorts", "intake.moodle", "lti", "jobs", "access", "admin",
    "admin.health", "web",
)  # fmt: skip

# By name, so that only the child process that runs a job pays for its imports.
JOB_HANDLERS = {
    "calibration": "app.mastery.calibration.refit:run_asked",
    "self-calibration": "app.mastery.calibration.refit:run_unasked",
    "cohort": "app.intake.cohorts.moving:run",
    "comparison": "app.grades.comparisons.contest:run",
    "forecast": "app.grades.forecast.forecasts:run",
    "import": "app.intake.files.job:run",
    "lti-roster": "app.lti.roster:run",
    "lti-scores": "app.lti.scores:run",
    "moodle-sync": "app.intake.moodle.job:run",
    "purge": "app.jobs.purging:run",
    "training": "app.grades.job:run",
}
# Job kinds that nobody waits for. Each has a slot of its own.
BACKGROUND_JOBS: tuple[str, ...] = ("lti-roster", "lti-scores", "moodle-sync", "self-calibration", "purge")
# Functions of the database that every server calls, with the seconds between calls.
PERIODIC: dict[str, float] = {
    "app.mastery.calibration.starting:attend_to_changes": 3,
    "app.courses.deletion:finish_deletions": 2,
    "app.intake.files.undoing:clear_abandoned": 30,
    "app.intake.xapi.deciding:follow_ties": 5,
    "app.intake.lms.links:start_due": 60,
    "app.jobs.uploads:tidy_up": 3600,
}

_SUMMARY = "Quiz evidence in, mastery out, grades predicted."


def create_app() -> FastAPI:
    """The database must be migrated already, as `masterymap serve` leaves it."""
    configure_logging()
    collect_garbage_rarely()
    app = FastAPIOffline(
        title="masterymap",
        summary=_SUMMARY,
        version=version("masterymap"),
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI's own telemetry would record paths, which can name a student.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        lifespan=_lifespan,
    )
    # `include_router` would build each route a second time, which slows the first answer.
    app.router.routes[:0] = [
        route for name in SUBJECTS for route in import_module(f"app.{name}.routes").router.routes
    ]
    app.add_middleware(Front, observe=observe)
    if origins := Settings().origins:
        app.add_middleware(ListedOrigins, origins=origins)
    handle_failures(app)
    for status in unknown_address.STATUSES:
        app.add_exception_handler(status, unknown_address.unknown_address)
    complete_openapi(app)
    return app


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[dict[str, Services]]:
    settings = Settings()
    warm_up()
    prepare_to_serve()
    with closing(Database(settings.database_url)) as database:
        runner = Runner(
            database,
            JOB_HANDLERS,
            lease_seconds=settings.job_lease_seconds,
            background=BACKGROUND_JOBS,
            periodic=PERIODIC,
        )
        runner.start()
        try:
            yield {"services": Services(database)}
        finally:
            runner.stop()
