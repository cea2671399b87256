from typing import Annotated

from fastapi import Form, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow, api_router
from app.formats.sheets.own_sheets import read_file
from app.kit.fields import Id
from app.students.rosters import loading
from app.students.rosters.schemas import RosterChange

router = api_router("/v1/courses/{course}/roster", "Students")


@router.post("", openapi_extra=allow("teacher"))
def load_roster(
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
    file: UploadFile,
    site: Annotated[
        Id | None, Form(description="The LMS's address, to match the ids in its xAPI feed.")
    ] = None,
    dry_run: Annotated[bool, Form()] = False,
) -> RosterChange:
    """Add a class list. The ids on one row become one student, with a display name and a section."""
    data = read_file(file.file)
    return loading.load_roster(database, caller, course_pk, data, site=site, dry_run=dry_run)
