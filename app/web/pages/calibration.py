"""Fitting a course to its own answers, with the check from before and after."""

from typing import Annotated

from fastapi import Path, Request, Response

from app.access.dependencies import CourseRow, CurrentCaller, Db, Paging
from app.access.guard import allow
from app.courses.compiled import load_content
from app.mastery.calibration import versions
from app.mastery.calibration.schemas import CalibrationOptions
from app.web.pages.jobs import follow
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, page_router

router = page_router("/courses/{course}/calibration")
TEACHER = allow("teacher")


@router.get("", openapi_extra=TEACHER)
def calibration_page(request: Request, course_id: CourseRow, database: Db, page: Paging) -> Response:
    with database.read() as connection:
        content, listed = (
            load_content(connection, course_id),
            versions.list_versions(connection, course_id, page=page),
        )
    return render(request, "calibration.html", content=content, listed=listed)


@router.post("", openapi_extra=TEACHER)
def calibrate(
    request: Request, course_id: CourseRow, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    options = CalibrationOptions(replace_tables="replace_tables" in fields)
    started = database.write(
        lambda connection: versions.start_calibration(connection, caller, course_id, options)
    )
    return follow(request, started)


@router.post("/{version}/activation", openapi_extra=TEACHER)
def activate(
    request: Request,
    version: Annotated[int, Path(ge=0, lt=2**31)],
    course_id: CourseRow,
    database: Db,
    caller: CurrentCaller,
) -> Response:
    database.write(lambda connection: versions.activate_version(connection, caller, course_id, version))
    return redirect(request, course_url(request, "calibration", done="activated"))
