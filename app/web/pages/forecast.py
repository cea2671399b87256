"""The forecast of a course's final bands, and the final marks that later years learn from."""

from collections import Counter
from typing import Annotated

from fastapi import Query, Request, Response, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.errors import validated
from app.formats.errors import FormatError
from app.grades import uploads
from app.grades.forecast import forecasts, marks
from app.grades.forecast.mark_sheet import upload_marks
from app.grades.forecast.schemas import ForecastRequest
from app.grades.options import FinalMarkOptions, parse_options
from app.kit.fields import Text
from app.students.directory import list_sections, list_students
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, WholeForm, page_router
from app.web.sheets import ask_about, questions, sheet_options
from app.web.windows import window

router = page_router("/courses/{course}")
TEACHER, WHOLE_COURSE = allow("teacher"), allow("teacher", whole_course=True)
Number = Annotated[int, Query(ge=1, le=100_000)]
_STUDENTS_SHOWN = 30


@router.get("/forecast", openapi_extra=TEACHER)
def forecast_page(
    request: Request,
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
    section: Text = "",
    page: Number = 1,
    updated: bool = False,
) -> Response:
    """Shows the stored figures at once. If they are stale, its script asks `update_forecast` for new ones."""
    with database.read() as connection:
        found = forecasts.read_forecast(connection, caller, course_pk, section=section or None)
        listed, _ = list_students(connection, course_pk, section=section or None)
        forecast_for = {student.student for student in found.students}
        return render(
            request,
            "forecast.html",
            compiled=load_compiled(connection, course_pk),
            found=found,
            bands=Counter(student.band for student in found.students),
            shown=window(forecasts.riskiest_first(found.students), number=page, size=_STUDENTS_SHOWN),
            unknown=[student for student in listed if student.id not in forecast_for],
            # A class that is answering right now would otherwise keep the page reloading.
            stale=not updated and forecasts.stale_sources(connection, course_pk) is not None,
            sections=list_sections(connection, course_pk),
            section=section,
            others=forecasts.possible_sources(connection, caller, course_pk),
        )


@router.get("/forecast/update", openapi_extra=TEACHER)
def update_forecast(
    request: Request, course_pk: CoursePk, database: Db, section: Text = "", page: Number = 1
) -> Response:
    forecasts.refresh(database, course_pk)
    return redirect(request, course_url(request, "forecast", section=section, page=page, updated=1))


@router.post("/forecast", openapi_extra=WHOLE_COURSE)
def choose_earlier_years(
    request: Request, course_pk: CoursePk, form: WholeForm, database: Db, caller: CurrentCaller
) -> Response:
    if "stop" in form:
        database.write(lambda connection: forecasts.stop_forecast(connection, caller, course_pk))
    else:
        names = validated(ForecastRequest, {"learn_from": form.getlist("learn_from")}).learn_from
        database.write(lambda connection: forecasts.choose_sources(connection, caller, course_pk, names))
    return redirect(request, course_url(request, "forecast"))


@router.get("/final-marks", openapi_extra=TEACHER)
def final_marks_page(request: Request, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        compiled, scheme = load_compiled(connection, course_pk), marks.read_scheme(connection, course_pk)
        stored = list(marks.read_marks(connection, course_pk).values())
    counts = marks.count_by_band(scheme, stored) if scheme else {}
    return render(
        request, "final_marks.html", compiled=compiled, grading=scheme and scheme.describe(), counts=counts
    )


@router.post("/final-marks", openapi_extra=WHOLE_COURSE)
def upload_final_marks(
    request: Request,
    file: UploadFile,
    fields: Fields,
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
) -> Response:
    options = parse_options(FinalMarkOptions, sheet_options(fields))
    try:
        report, layout = upload_marks(database, caller, course_pk, uploads.read(file.file), options)
    except FormatError as error:
        return ask_about(request, error, fields)
    return render(
        request, "outcomes/final_marks.html", report=report, layout=layout, asking=questions(fields)
    )


@router.post("/final-marks/deletion", openapi_extra=WHOLE_COURSE)
def delete_final_marks(
    request: Request, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> Response:
    database.write(lambda connection: marks.delete_marks(connection, caller, course_pk))
    return redirect(request, course_url(request, "final-marks", done="deleted"))
