import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from app.access.callers import COMMAND_LINE
from app.admin.asking import flag, until_settled
from app.admin.terminal import open_database, print_table, run_job
from app.courses.versions import find_course
from app.formats.errors import listed
from app.intake.files import history, undoing
from app.intake.files.schemas import ImportOptions, ImportReport
from app.intake.files.starting import job_arguments
from app.kit.paging import Page

commands = typer.Typer()
past = typer.Typer(help="List a course's imports, or undo one.", no_args_is_help=True)
commands.add_typer(past, name="imports")

Course = Annotated[str, typer.Argument(help="The course's id.")]


_option = partial(flag, ImportOptions)


@commands.command("import")
def import_file(
    course: Course,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV, XLSX, XLS, ODS or zip.")],
    quiz: Annotated[str | None, _option("quiz")] = None,
    timezone: Annotated[str | None, _option("timezone")] = None,
    student_column: Annotated[str | None, _option("student_column")] = None,
    max_points: Annotated[str | None, _option("max_points")] = None,
    kc_model: Annotated[str | None, _option("kc_model")] = None,
    date_order: Annotated[str | None, _option("date_order")] = None,
    language: Annotated[str | None, _option("language")] = None,
    date: Annotated[str | None, _option("date")] = None,
    sheet: Annotated[str | None, _option("sheet")] = None,
    max_row: Annotated[str | None, _option("max_row")] = None,
    random_questions: Annotated[str | None, _option("random_questions")] = None,
    columns: Annotated[str | None, _option("columns")] = None,
    rows: Annotated[str | None, _option("rows")] = None,
    words: Annotated[str | None, _option("words")] = None,
    essay_zeros: Annotated[str | None, _option("essay_zeros")] = None,
    match_names: Annotated[str | None, _option("match_names")] = None,
    repeated: Annotated[str | None, _option("repeated")] = None,
    overlap: Annotated[str | None, _option("overlap")] = None,
    dry_run: Annotated[bool, _option("dry_run")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole report as JSON.")] = False,
) -> None:
    """Import quiz results from an LMS, a quiz tool or your own sheet."""
    given = dict(locals())
    from app.intake.files.job import run

    if sys.stdin.isatty() and not random_questions:
        given["random_questions"] = "ask"
    with file.open("rb") as upload, open_database() as database:
        with database.read() as connection:
            course_pk = find_course(connection, course).pk
        start = partial(run_job, database, run, "Importing", course_pk=course_pk, upload=upload)
        result = until_settled(
            ImportOptions, given, lambda told: start(arguments=job_arguments(told, file.name))
        )
    if as_json:
        typer.echo(json.dumps(result, indent=2))
    else:
        _print_report(ImportReport(**result), course)


@past.command("list")
def list_imports(course: Course) -> None:
    """The course's latest imports."""
    with open_database() as database, database.read() as connection:
        entries = history.list_imports(connection, find_course(connection, course).pk, page=Page()).imports
    print_table(
        ("id", "when (UTC)", "file", "quiz", "stored", "regraded", "status"),
        (
            (
                e.id,
                f"{e.at:%Y-%m-%d %H:%M}",
                e.file_name or "",
                e.quiz or "",
                e.accepted + e.held,
                e.regraded,
                e.status,
            )
            for e in entries
        ),
    )


@past.command("undo")
def undo_import(course: Course, import_id: Annotated[int, typer.Argument(metavar="ID")]) -> None:
    """Remove all that an import stored. Marks that it regraded stand again."""
    with open_database() as database:
        with database.read() as connection:
            course_pk = find_course(connection, course).pk
        removed = undoing.undo_import(database, COMMAND_LINE, course_pk, import_id)
    typer.echo(f"Undid import {import_id}: {removed:,} records removed.")


def _print_report(report: ImportReport, course: str) -> None:
    lines = [
        f"Read as {report.format}: {report.students:,} students ({report.new_students:,} new, by "
        f'"{report.student_column}") and {report.question_count:,} questions.',
        f"{report.accepted:,} accepted, {report.held:,} held, {report.duplicates:,} known already"
        + (f" ({report.retimed:,} of them retimed)" if report.retimed else "")
        + f", {report.regraded:,} regraded, {report.skipped_count:,} skipped.",
    ]
    if ignored := [name for name, role in report.columns.items() if role == "ignore"]:
        lines.append(f"  Columns not read: {listed(ignored, 12)}")
    for reason, count in report.skipped_by_reason.items():
        rows = list(dict.fromkeys(str(skip.row) for skip in report.skipped if skip.reason == reason))
        where = f" (row {', '.join(rows[:5])}{', ...' if len(rows) > 5 else ''})" if rows else ""
        lines.append(f"  {count:,} skipped: {reason}{where}")
    for mark in report.conflicting[:20]:
        lines.append(
            f"  Row {mark.row}, {mark.question}: the file has {mark.score:.2f}, but a {mark.by} stands."
        )
    lines += [f"Warning: {warning}" for warning in report.warnings]
    if report.held:
        lines.append("Held answers count once their questions are mapped to items.")
    if report.dry_run:
        lines.append("This was a dry run: nothing was stored.")
    elif report.id:
        lines.append(f"To undo: masterymap imports undo {course} {report.id}")
    typer.echo("\n".join(lines))
