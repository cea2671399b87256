from typing import Annotated

from fastapi import Form, Path, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.intake.files import history, undoing
from app.intake.files.schemas import ImportOptions, ImportPage, ImportReport
from app.intake.files.starting import start_import
from app.jobs.schemas import JobStarted

router = api_router("/v1/courses/{course}", "Imports")


class ImportForm(ImportOptions):
    file: UploadFile


@router.post("/imports", status_code=202, openapi_extra=allow("teacher"))
def import_file(
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
    form: Annotated[ImportForm, Form(media_type="multipart/form-data")],
) -> JobStarted:
    """Import quiz results from Moodle, Canvas, Google Forms, DataShop or your own sheet.

    The job's result has `format`, `accepted`, `duplicates`, `held`, `regraded`, `skipped` and `warnings`.
    If the file leaves something open, the job fails and `problem.needs` names each option to add.
    """
    return start_import(
        database, caller, course_pk, form.file.file, options=form, file_name=form.file.filename
    )


@router.get("/imports", openapi_extra=allow("teacher"))
def list_imports(course_pk: CoursePk, database: Db, page: Paging) -> ImportPage:
    """The imports that stored something."""
    with database.read() as connection:
        return history.list_imports(connection, course_pk, page=page)


@router.get("/imports/{import_id}", openapi_extra=allow("teacher"))
def read_import(
    import_id: Annotated[int, Path(examples=[1])], course_pk: CoursePk, database: Db
) -> ImportReport:
    """The report that an import gave."""
    with database.read() as connection:
        return history.read_report(connection, course_pk, import_id)


@router.delete("/imports/{import_id}", status_code=204, openapi_extra=allow("teacher"))
def undo_import(
    import_id: Annotated[int, Path(examples=[1])], course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> None:
    """Undo an import as a whole. Other imports' marks, and corrections, stand."""
    undoing.undo_import(database, caller, course_pk, import_id)
