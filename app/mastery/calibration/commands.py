from typing import Annotated, Any

import typer

from app.access.callers import COMMAND_LINE
from app.admin.terminal import open_database, print_table, run_job
from app.courses.versions import find_course

commands = typer.Typer()
past = typer.Typer(help="List a course's calibrations, or roll back to one.", no_args_is_help=True)
commands.add_typer(past, name="calibrations")

Course = Annotated[str, typer.Argument(help="The course's id.")]


@commands.command()
def calibrate(
    course: Course,
    replace_tables: Annotated[
        bool, typer.Option("--replace-tables", help="Fit the items that have an expert's table too.")
    ] = False,
) -> None:
    """Fit a course to its own answers now, and put the fit to use."""
    from app.mastery.calibration.refit import run_asked

    with open_database() as database:
        with database.read() as connection:
            course_pk = find_course(connection, course).pk
        arguments = {"replace_tables": replace_tables}
        result = run_job(database, run_asked, "Calibrating", course_pk=course_pk, arguments=arguments)
    typer.echo(result["summary"])


@past.command("list")
def list_calibrations(course: Course) -> None:
    """Show each version with what it changed, newest first."""
    from app.mastery.calibration import versions

    with open_database() as database, database.read() as connection:
        page = versions.list_versions(connection, find_course(connection, course).pk)
    rows: list[list[Any]] = [
        [v.version, f"{v.created_at:%Y-%m-%d %H:%M}", v.answers, v.effect.moved if v.effect else "retired"]
        for v in page.versions
    ]
    print_table(
        ["Version", "Made (UTC)", "Answers", "Standings moved", "In use"],
        [[*row, "yes" if row[0] == page.active else ""] for row in [*rows, [0, "defaults", "", ""]]],
    )


@past.command()
def activate(
    course: Course, version: Annotated[int, typer.Argument(min=0, help="0 stands for the defaults.")]
) -> None:
    """Put a version to use, and stop the course calibrating itself."""
    from app.mastery.calibration import versions

    with open_database() as database:
        database.write(
            lambda connection: versions.activate_version(
                connection, COMMAND_LINE, find_course(connection, course).pk, version
            )
        )
    typer.echo(f"Version {version} is in use. The course no longer calibrates itself.")
