"""Adding a roster, and undoing one."""

from fastapi import Request, Response, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.errors import Invalid, validated
from app.formats.errors import FormatError
from app.formats.roster import RosterOptions
from app.formats.sheets.own_sheets import read_file
from app.intake.files import past_rosters
from app.students.rosters.loading import load_roster
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, page_router
from app.web.sheets import ask_about, questions, sheet_options

router = page_router("/courses/{course}/roster")
TEACHER = allow("teacher")


@router.get("", openapi_extra=TEACHER)
def rosters_page(request: Request, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        listed = past_rosters.list_rosters(connection, caller, course_pk)
    return render(request, "rosters.html", compiled=compiled, rosters=listed.rosters)


@router.post("", openapi_extra=TEACHER)
def upload_roster(
    request: Request,
    course_pk: CoursePk,
    file: UploadFile,
    fields: Fields,
    database: Db,
    caller: CurrentCaller,
) -> Response:
    given = sheet_options(fields)
    dry_run = bool(given.pop("dry_run", False))
    try:
        options = validated(RosterOptions, given)
        loaded = load_roster(database, caller, course_pk, read_file(file.file), options, dry_run=dry_run)
    except (FormatError, Invalid) as error:
        return ask_about(request, error, fields)
    return render(request, "outcomes/roster.html", **loaded._asdict(), asking=questions(fields))


@router.post("/{roster_id}/undo", openapi_extra=TEACHER)
def undo_roster(
    request: Request, roster_id: int, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> Response:
    database.write(lambda connection: past_rosters.undo_roster(connection, caller, course_pk, roster_id))
    return redirect(request, course_url(request, "roster", done="saved"))
