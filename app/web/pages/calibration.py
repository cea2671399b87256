"""What a course has learned from its own answers, and going back to an earlier version."""

from typing import Annotated

from fastapi import Path, Request, Response

from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.courses.parameters import set_calibration
from app.mastery.calibration import starting, versions
from app.mastery.calibration.schemas import CalibrationOptions
from app.web.pages.jobs import follow
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, page_router

router = page_router("/courses/{course}/calibration")
TEACHER = allow("teacher")


@router.get("", openapi_extra=TEACHER)
def calibration_page(request: Request, course_pk: CoursePk, database: Db, page: Paging) -> Response:
    with database.read() as connection:
        compiled, listed = (
            load_compiled(connection, course_pk),
            versions.list_versions(connection, course_pk, page=page),
        )
    return render(request, "calibration.html", compiled=compiled, listed=listed)


@router.post("", openapi_extra=TEACHER)
def calibrate(
    request: Request, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    options = CalibrationOptions(replace_tables="replace_tables" in fields)
    return follow(request, starting.start_calibration(database, caller, course_pk, options))


@router.post("/automatic", openapi_extra=TEACHER)
def resume(request: Request, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: set_calibration(connection, caller, course_pk, "auto"))
    return redirect(request, course_url(request, "calibration"))


@router.post("/{version}/activation", openapi_extra=TEACHER)
def activate(
    request: Request,
    version: Annotated[int, Path(ge=0, lt=2**31)],
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
) -> Response:
    database.write(lambda connection: versions.activate_version(connection, caller, course_pk, version))
    return redirect(request, course_url(request, "calibration", done="activated"))
