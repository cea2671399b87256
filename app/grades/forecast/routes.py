from typing import Annotated

from fastapi import Query

from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.grades import uploads
from app.grades.forecast import forecasts, marks
from app.grades.forecast.mark_sheet import upload_marks
from app.grades.forecast.schemas import FinalMarkPage, FinalMarksReport, ForecastPage, ForecastRequest
from app.grades.forms import Upload, form_of
from app.grades.options import FinalMarkOptions
from app.jobs.schemas import JobStarted
from app.kit.fields import Text

router = api_router("/v1/courses/{course}", "Forecast")
WHOLE_COURSE = allow("teacher", whole_course=True)


@router.post("/final-marks", openapi_extra=WHOLE_COURSE)
def upload_final_marks(
    file: Upload,
    options: Annotated[FinalMarkOptions, form_of(FinalMarkOptions)],
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
) -> FinalMarksReport:
    """Store the final marks of a course's students, so that later years can learn from it."""
    return upload_marks(database, caller, course_pk, uploads.read(file.file), options).report


@router.get("/final-marks", openapi_extra=allow("teacher"))
def list_final_marks(course_pk: CoursePk, database: Db, page: Paging) -> FinalMarkPage:
    """A page covers `limit` students, and leaves out those who have no mark."""
    with database.read() as connection:
        return marks.list_marks(connection, course_pk, page=page)


@router.delete("/final-marks", status_code=204, openapi_extra=WHOLE_COURSE)
def delete_final_marks(course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    database.write(lambda connection: marks.delete_marks(connection, caller, course_pk))


@router.post("/forecast", status_code=202, openapi_extra=WHOLE_COURSE)
def start_forecast(
    body: ForecastRequest, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> JobStarted:
    """Learn from earlier years. From then on the forecast follows this course's quizzes by itself.

    The job's result has the number of `students`, and the `basis` or the `note` that the forecast has.
    """
    return database.write(
        lambda connection: forecasts.start_forecast(connection, caller, course_pk, body.learn_from)
    )


@router.get("/forecast", openapi_extra=allow("teacher"))
def read_forecast(
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
    page: Paging,
    section: Annotated[Text | None, Query()] = None,
) -> ForecastPage:
    """Each student's likely final band, risk and reasons. The first page reflects every record."""
    if page.after is None:
        forecasts.refresh(database, course_pk)
    with database.read() as connection:
        return forecasts.read_forecast(connection, caller, course_pk, section=section, page=page)


@router.delete("/forecast", status_code=204, openapi_extra=WHOLE_COURSE)
def stop_forecast(course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    database.write(lambda connection: forecasts.stop_forecast(connection, caller, course_pk))
