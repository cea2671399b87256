from typing import Annotated

from fastapi import Form, Path, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow, api_router
from app.formats.roster import RosterOptions
from app.formats.sheets.own_sheets import read_file
from app.intake.files import past_rosters
from app.students.rosters import loading
from app.students.rosters.schemas import RosterChange, RosterList

router = api_router("/v1/courses/{course}", "Students")


class RosterForm(RosterOptions):
    file: UploadFile
    dry_run: bool = False


@router.post("/roster", openapi_extra=allow("teacher"))
def load_roster(
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
    form: Annotated[RosterForm, Form(media_type="multipart/form-data")],
) -> RosterChange:
    """Add a class list. The ids on one row become one student, with a display name and a section.

    If the file leaves something open, the reply is 422, and its `needs` names each option to add.
    """
    data = read_file(form.file.file)
    return loading.load_roster(database, caller, course_pk, data, form, dry_run=form.dry_run).change


@router.get("/rosters", openapi_extra=allow("teacher"))
def list_rosters(course_pk: CoursePk, database: Db, caller: CurrentCaller) -> RosterList:
    """The rosters that changed something, and can be undone."""
    with database.read() as connection:
        return past_rosters.list_rosters(connection, caller, course_pk)


@router.delete("/rosters/{roster_id}", status_code=204, openapi_extra=allow("teacher"))
def undo_roster(
    roster_id: Annotated[int, Path(examples=[1])], course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> None:
    """Take back a roster's students, joins, names and sections. A student who has answers stays."""
    database.write(lambda connection: past_rosters.undo_roster(connection, caller, course_pk, roster_id))
