"""`masterymap final-marks` and `masterymap forecast`."""

from typing import Annotated, Any

import typer

from app.access.callers import COMMAND_LINE
from app.admin.terminal import open_database, print_table
from app.courses.versions import find_course
from app.grades import uploads
from app.grades.commands import AsJson, flags_of, print_json
from app.grades.options import FinalMarkOptions, parse_options

commands = typer.Typer()

CourseId = Annotated[str, typer.Argument(help="The course's id.")]


@commands.command()
@flags_of(FinalMarkOptions)
def final_marks(
    course: CourseId,
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="Students and their final marks.")],
    **fields: Any,
) -> None:
    """Store a course's final marks, so that later years can learn from it."""
    from app.grades.forecast.mark_sheet import upload_marks

    options = parse_options(FinalMarkOptions, fields)
    with open_database() as database:
        with database.read() as connection:
            course_pk = find_course(connection, course).pk
        report = upload_marks(database, COMMAND_LINE, course_pk, uploads.read(file), options).report
    counts = ", ".join(f"{band} {count}" for band, count in report.band_counts.items())
    print(f"{'Dry run. ' if report.dry_run else ''}{report.stored} final marks: {counts}.")
    if report.removed:
        print(f"They replace {report.removed} marks that were on another scale.")
    for skipped in report.skipped:
        print(f"Row {skipped.row} was skipped. {skipped.reason}")


@commands.command()
def forecast(
    course: CourseId,
    learn_from: Annotated[
        list[str] | None, typer.Option(help="An earlier year's course. Repeat it for more.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print each student's likely final band, the most at risk first."""
    from app.grades.forecast import forecasts

    with open_database() as database:
        with database.read() as connection:
            course_pk = find_course(connection, course).pk
        if learn_from:
            database.write(
                lambda connection: forecasts.choose_sources(connection, COMMAND_LINE, course_pk, learn_from)
            )
        forecasts.refresh(database, course_pk)
        with database.read() as connection:
            found = forecasts.read_forecast(connection, COMMAND_LINE, course_pk)
    if as_json:
        print_json(found.model_dump())
    elif found.note:
        print(found.note)
    else:
        print_table(
            ["student", "band", "risk", "reasons"],
            [
                [
                    student.student,
                    student.band,
                    "" if student.risk is None else f"{student.risk:.0%}",
                    "; ".join(f"{reason.chapter} ({reason.direction})" for reason in student.reasons),
                ]
                for student in forecasts.riskiest_first(found.students)
            ],
        )
