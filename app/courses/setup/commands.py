import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from app.access.callers import COMMAND_LINE
from app.admin.asking import flag, until_settled
from app.admin.terminal import open_database
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.setup import copying, course_files, question_map
from app.courses.setup.schemas import CopyRequest, CourseFileOptions, MapOptions
from app.courses.versions import find_course
from app.errors import name_some, validated
from app.formats.courses.moodle_xml import ItemsFrom
from app.formats.courses.sentence_model import download_sentence_model
from app.formats.sheets.choices import Choices
from app.formats.sheets.own_sheets import read_file
from app.intake.inbox.reading import waiting_questions

commands = typer.Typer()
course_commands = typer.Typer(
    help="Load, export and copy courses, and map their questions.", no_args_is_help=True
)
commands.add_typer(course_commands, name="courses")

CourseId = Annotated[str, typer.Argument(help="The course's id.")]
ExternalIds = Annotated[list[str] | None, typer.Option(help="Its id in xAPI statements. Repeatable.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")]


@course_commands.command()
def load(
    course: CourseId,
    file: Annotated[Path, typer.Argument(help="A course file, or a folder that holds edges.csv.")],
    nodes: Annotated[
        Path | None,
        typer.Option(help="An edge list's titles and lone items. Default: nodes.csv beside edges.csv."),
    ] = None,
    title: str | None = None,
    external_id: ExternalIds = None,
    items_from: Annotated[ItemsFrom | None, typer.Option(help="What becomes items in Moodle XML.")] = None,
    columns: Annotated[str | None, flag(Choices, "columns")] = None,
    rows: Annotated[str | None, flag(Choices, "rows")] = None,
    sheet: Annotated[str | None, flag(Choices, "sheet")] = None,
    dry_run: DryRun = False,
) -> None:
    """Create or update a course from JSON, a sheet, an edge list, a framework or Moodle XML."""
    given = dict(locals(), external_ids=external_id)
    file = file / "edges.csv" if file.is_dir() else file
    if nodes is None and file.name == "edges.csv" and file.with_name("nodes.csv").exists():
        nodes = file.with_name("nodes.csv")
    data, listed = read_path(file), None if nodes is None else read_path(nodes)
    with open_database() as database:
        attempt = partial(
            course_files.load_course_file, database, COMMAND_LINE, course, data, nodes=listed, dry_run=dry_run
        )
        change = until_settled(CourseFileOptions, given, attempt).change
    verb = "create" if change.created else "update"
    done = f"Would {verb}" if dry_run else f"{verb.title()}d"
    print(
        f"{done} {course} from {change.format}: {change.items} items, {change.prerequisites} prerequisites."
    )
    for label, items in (("Added", change.added), ("Changed", change.changed), ("Removed", change.removed)):
        if items and not change.created:
            print(f"{label}: {name_some(items)}.")
    for note in change.notes:
        print(note)


@course_commands.command()
def template() -> None:
    """Print a small course sheet to start from."""
    sys.stdout.buffer.write(course_files.template_sheet())


@course_commands.command()
def sheet(course: CourseId) -> None:
    """Print a course's items and prerequisites as CSV, to edit and load again."""
    sys.stdout.buffer.write(course_files.course_sheet(stored_course(course)))


@course_commands.command()
def questions(course: CourseId) -> None:
    """Print the question map as CSV: unmapped questions first, with suggested items."""
    with open_database() as database, database.read() as connection:
        compiled = compiled_version(connection, find_course(connection, course))
        sys.stdout.buffer.write(
            question_map.question_sheet(connection, compiled, waiting_questions(connection, compiled))
        )


@course_commands.command("map")
def map_(
    course: CourseId,
    file: Annotated[Path, typer.Argument(help="A filled-in question map, Moodle XML or a Responses report.")],
    quiz: Annotated[str | None, typer.Option(help="Makes the file's question ids QUIZ/ID.")] = None,
    columns: Annotated[str | None, flag(Choices, "columns")] = None,
    rows: Annotated[str | None, flag(Choices, "rows")] = None,
    sheet: Annotated[str | None, flag(Choices, "sheet")] = None,
    dry_run: DryRun = False,
) -> None:
    """Say which items questions test, so that their held evidence counts."""
    given, data = dict(locals()), read_path(file)
    with open_database() as database:
        with database.read() as connection:
            course_pk = find_course(connection, course).pk
        attempt = partial(
            question_map.load_question_map, database, COMMAND_LINE, course_pk, data, dry_run=dry_run
        )
        change, _ = until_settled(MapOptions, given, attempt)
    print(
        f"{'Dry run. ' if dry_run else ''}Questions: {change.mapped} mapped, {change.cleared} cleared, "
        f"{change.described} with new wording, {change.unchanged} unchanged."
    )
    if change.new:
        print(f"New to the course: {name_some(change.new)}.")
    for note in change.notes:
        print(note)


@course_commands.command()
def copy(
    course: CourseId,
    new: Annotated[str, typer.Argument(help="The copy's id.")],
    title: str | None = None,
    external_id: ExternalIds = None,
) -> None:
    """Copy a course with its question map and fitted parameters, and without its students."""
    request = validated(CopyRequest, {"id": new, "title": title, "external_ids": external_id})
    with open_database() as database:
        database.write(
            lambda connection: copying.copy_course(
                connection, COMMAND_LINE, find_course(connection, course).pk, request
            )
        )
    print(f"Copied {course} to {new}.")


@course_commands.command()
def download_model(folder: Annotated[Path, typer.Argument(help="Where to keep its 24 MB.")]) -> None:
    """Fetch the optional sentence model, which improves suggestions, from Hugging Face."""
    download_sentence_model(folder)
    print(f"To use it, set MASTERYMAP_SENTENCE_MODEL={folder.resolve()}")


def stored_course(course: str) -> CompiledCourse:
    with open_database() as database, database.read() as connection:
        return compiled_version(connection, find_course(connection, course))


def read_path(path: Path) -> bytes:
    with path.open("rb") as file:
        return read_file(file)
