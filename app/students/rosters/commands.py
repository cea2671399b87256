from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from app.access.callers import COMMAND_LINE
from app.admin.asking import flag, until_settled
from app.admin.terminal import open_database, print_table
from app.courses.versions import find_course
from app.formats.roster import RosterOptions
from app.formats.sheets.own_sheets import read_file
from app.intake.files import past_rosters
from app.students.rosters.loading import load_roster

commands = typer.Typer()
past = typer.Typer(help="List a course's rosters, or undo one.", no_args_is_help=True)
commands.add_typer(past, name="rosters")

Course = Annotated[str, typer.Argument(help="The course's id.")]
_option = partial(flag, RosterOptions)


@commands.command()
def roster(
    course: Course,
    file: Annotated[Path, typer.Argument(help="A class list, such as Moodle's participants download.")],
    site: Annotated[str | None, _option("site")] = None,
    columns: Annotated[str | None, _option("columns")] = None,
    rows: Annotated[str | None, _option("rows")] = None,
    sheet: Annotated[str | None, _option("sheet")] = None,
    max_row: Annotated[str | None, _option("max_row")] = None,
    same_ids: Annotated[str | None, _option("same_ids")] = None,
    match_names: Annotated[str | None, _option("match_names")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")
    ] = False,
) -> None:
    """Add a class list. The ids on one row become one student, with a display name and a section."""
    given = dict(locals())
    with file.open("rb") as opened, open_database() as database:
        with database.read() as connection:
            course_pk = find_course(connection, course).pk
        load = partial(load_roster, database, COMMAND_LINE, course_pk, read_file(opened), dry_run=dry_run)
        change = until_settled(RosterOptions, given, load).change
    print(
        f"{'Dry run. ' if dry_run else ''}Students: {change.added} added, {change.updated} updated, "
        f"{change.unchanged} unchanged. Ids came from: {', '.join(change.id_columns)}."
    )
    for note in change.notes:
        print(note)
    for merge in change.merged:
        print(f"{merge.alias} joins {merge.student}.")
    for skipped in change.skipped:
        print(f"Row {skipped.row} was skipped. {skipped.reason}")


@past.command("list")
def list_rosters(course: Course) -> None:
    """The rosters that changed something."""
    with open_database() as database, database.read() as connection:
        listed = past_rosters.list_rosters(connection, COMMAND_LINE, find_course(connection, course).pk)
    rows = ((r.id, f"{r.at:%Y-%m-%d %H:%M}", r.key_name, r.added, r.updated) for r in listed.rosters)
    print_table(("id", "when (UTC)", "by", "added", "updated"), rows)


@past.command("undo")
def undo_roster(course: Course, roster_id: Annotated[int, typer.Argument(metavar="ID")]) -> None:
    """Take back a roster's students, joins, names and sections. A student who has answers stays."""
    with open_database() as database:
        removed = database.write(
            lambda connection: past_rosters.undo_roster(
                connection, COMMAND_LINE, find_course(connection, course).pk, roster_id
            )
        )
    print(f"Undid roster {roster_id}: {removed:,} students removed.")
