from typing import Annotated

from fastapi import Path, Response

from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.courses.compiled import load_compiled
from app.evidence.schemas import EvidenceBody
from app.jobs.schemas import JobStarted
from app.kit.http.replies import JsonReply
from app.mastery.calibration import starting, versions
from app.mastery.calibration.replay import replay
from app.mastery.calibration.schemas import (
    Activation,
    CalibrationOptions,
    CalibrationPage,
    CalibrationParameters,
    ReplayedScores,
)

router = api_router("/v1/courses/{course}", "Calibration")

VersionNumber = Annotated[int, Path(ge=0, lt=2**31, description="0 stands for the defaults.", examples=[1])]


@router.post("/calibration", status_code=202, openapi_extra=allow("teacher"))
def start_calibration(
    course_pk: CoursePk, database: Db, caller: CurrentCaller, options: CalibrationOptions | None = None
) -> JobStarted:
    """Fit the course to its evidence now, and put the fit to use. Unless it is manual, it does so by itself.

    The job's result has `version`, `active` and a `summary`, and what the list of versions shows.
    """
    return starting.start_calibration(database, caller, course_pk, options)


@router.get("/calibration", openapi_extra=allow("teacher"))
def list_calibrations(course_pk: CoursePk, database: Db, page: Paging) -> CalibrationPage:
    """The versions, newest first, each with what it changed."""
    with database.read() as connection:
        return versions.list_versions(connection, course_pk, page=page)


@router.get("/calibration/{version}", openapi_extra=allow("teacher"))
def read_calibration(version: VersionNumber, course_pk: CoursePk, database: Db) -> CalibrationParameters:
    """What a version has learned of each item and question."""
    with database.read() as connection:
        return versions.read_parameters(connection, course_pk, version)


@router.post("/calibration/{version}/activation", openapi_extra=allow("teacher"))
def activate_calibration(
    version: VersionNumber, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> Activation:
    """Put a version to use. To roll back, activate an older one, or 0 for the defaults.

    The course then stops calibrating itself, until its document says `"calibration": "auto"` again.
    """
    return database.write(
        lambda connection: versions.activate_version(connection, caller, course_pk, version)
    )


@router.post("/replay", response_model=ReplayedScores, openapi_extra=allow("teacher", "viewer"))
def replay_evidence(body: EvidenceBody, course_pk: CoursePk, database: Db) -> Response:
    """Each scored record's expected score, given only its student's strictly earlier records in this request.

    Nothing is stored, and stored evidence plays no part. Other records and unmapped questions give null.
    """
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
    return JsonReply({"predictions": replay(compiled, body.to_records())})
