from pathlib import Path
from typing import Annotated

import typer

from app.access.callers import COMMAND_LINE
from app.admin.terminal import open_database
from app.courses.versions import find_course
from app.formats.sheets.own_sheets import read_file
from app.students.rosters.loading import load_roster

commands = typer.Typer()


@commands.command()
def roster(
    course: Annotated[str, typer.Argument(help="The course's id.")],
    file: Annotated[Path, typer.Argument(help="A class list, such as Moodle's participants download.")],
    site: Annotated[
        str | None, typer.Option(help="The LMS's address, to match the ids in its xAPI feed.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")
    ] = False,
) -> None:
    """Add a class list. The ids on one row become one student, with a display name and a section."""
    with file.open("rb") as opened, open_database() as database:
        with database.read() as connection:
            course_pk = find_course(connection, course).pk
        change = load_roster(database, COMMAND_LINE, course_pk, read_file(opened), site=site, dry_run=dry_run)
    print(
        f"{'Dry run. ' if dry_run else ''}Students: {change.added} added, {change.updated} updated, "
        f"{change.unchanged} unchanged. Ids came from: {', '.join(change.id_columns)}."
    )
    for merge in change.merged:
        print(f"{merge.alias} joins {merge.student}.")
    for skipped in change.skipped:
        print(f"Row {skipped.row} was skipped. {skipped.reason}")
