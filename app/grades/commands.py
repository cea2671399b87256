"""`masterymap grades`. The numeric code is imported inside the commands, so that the others start quickly."""

import json
import sys
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from app.access.callers import COMMAND_LINE
from app.admin.terminal import open_database, print_table, run_job
from app.errors import Invalid
from app.grades import uploads
from app.grades.options import ClassOptions, TrainingOptions, accepts_options, parse_options
from app.kit.paging import Page

commands = typer.Typer()
grade_commands = typer.Typer(help="Train grade models, and predict with them.", no_args_is_help=True)
commands.add_typer(grade_commands, name="grades")

ModelId = Annotated[str, typer.Argument(help="An id from `grades list`.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")]


def _option(text: str) -> Any:
    return typer.Option(help=text, show_default=False)


def _flag(name: str, field: FieldInfo) -> Any:
    option = typer.Option(f"--{name.replace('_', '-')}", help=field.description, show_default=False)
    return Annotated[bool | None if field.annotation is bool else str | None, option]


def flags_of(kind: type[BaseModel]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return accepts_options(kind, _flag)


PastFile = Annotated[typer.FileBinaryRead, typer.Argument(help="Past students, as CSV or a spreadsheet.")]


@grade_commands.command()
@flags_of(TrainingOptions)
def train(
    file: PastFile,
    preview: Annotated[bool, typer.Option("--preview", help="Only show each column's role.")] = False,
    as_json: AsJson = False,
    **fields: Any,
) -> None:
    """Train a model, and activate it unless it is clearly worse than its rivals."""
    from app.grades import job
    from app.grades.training import read_for_training

    options, data = parse_options(TrainingOptions, fields), uploads.read(file)
    if preview:
        result = read_for_training(data, options).describe()
    else:
        arguments = uploads.job_arguments(options, filename=file.name)
        with open_database() as database:
            result = run_job(database, job.run, "Training", arguments=arguments, upload=BytesIO(data))
    if as_json:
        print_json(result)
    elif preview:
        _print_columns(result, result["columns"])
    else:
        _print_training(result)


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2, ensure_ascii=False))


def _print_columns(result: dict[str, Any], columns: list[dict[str, Any]]) -> None:
    counts = ", ".join(f"{band} {count}" for band, count in result["band_counts"].items())
    print(f"{result['rows']} rows, by band of {result['target']}: {counts}")
    if columns:
        print_table(
            ["column", "role", "reason"], [[c["column"], c["role"], c["reason"] or ""] for c in columns]
        )
    for note in result["notes"]:
        print(note)


def _print_training(result: dict[str, Any]) -> None:
    _print_columns(result, result["left_out"])
    print(f"Attributes: {', '.join(result['attributes'])}\n")
    active = result["compared_with"]["active_model"]
    rows = {
        result["algorithm"]: result["metrics"],
        "with the sensitive columns": result["with_sensitive_columns"],
        f"the active model, on {active and active['measured_on']}": active,
        "band of the latest grade": result["compared_with"]["latest_grade_rule"],
    }
    print_table(
        ["", "accuracy", "log-loss"],
        [[name, f"{row['accuracy']:.1%}", f"{row['log_loss']:.3f}"] for name, row in rows.items() if row],
    )
    state = "is now active." if result["active"] else f"is stored but not active. {result['held_back']}"
    print(f"\nModel {result['model']}, version {result['version']} of {result['subject']}, {state}")


@grade_commands.command()
@flags_of(ClassOptions)
def predict(
    students: Annotated[list[str], typer.Argument(help="A class file, or one student as G1=12 G2=13.")],
    output: Annotated[
        Path | None, _option("Where a class file's CSV goes. Default: standard output.")
    ] = None,
    **fields: Any,
) -> None:
    """Print a class file back with predictions, or one student's prediction as JSON."""
    from app.grades import class_file, versions
    from app.grades.prediction import predict_students

    options = parse_options(ClassOptions, fields)
    with open_database() as database, database.read() as connection:
        chosen = versions.choose_model(connection, model_id=options.model, subject=options.subject)
    if all("=" in pair for pair in students) and not Path(students[0]).is_file():
        student: dict[str, Any] = dict(pair.rsplit("=", 1) for pair in students)
        if chosen.model.series and (target := chosen.model.scheme.target) in student:
            student[target] = student[target].split(",")
        print_json(chosen.describe() | {"predictions": predict_students(chosen.model, [student])})
        return
    if len(students) > 1:
        raise Invalid("Give one class file, or one student's attributes as NAME=VALUE.")
    with Path(students[0]).open("rb") as file:
        predicted = class_file.predict_class(chosen.model, uploads.read(file), options)
    (output.write_bytes if output else sys.stdout.buffer.write)(class_file.as_csv(chosen, predicted))
    origin = (
        f"Model {chosen.id}, version {chosen.version} of {chosen.subject}, trained on {chosen.model.source}"
    )
    print(origin, *predicted.notes, sep="\n", file=sys.stderr)
    if predicted.passed_through:
        print(f"Passed through: {', '.join(predicted.passed_through)}", file=sys.stderr)


@grade_commands.command("list")
def list_(subject: Annotated[str | None, _option("Only this subject's.")] = None) -> None:
    """List the models, newest first."""
    from app.grades import versions

    with open_database() as database, database.read() as connection:
        models = versions.list_models(connection, subject=subject, page=Page(limit=1_000_000))["models"]
    named = ["model", "subject", "version", "algorithm"]
    print_table(
        [*named, "accuracy", "active"],
        [[*map(m.get, named), f"{m['metrics']['accuracy']:.1%}", "yes" * m["active"]] for m in models],
    )


@grade_commands.command()
def show(model: ModelId) -> None:
    """Print the report of a model's training, as JSON."""
    from app.grades import versions

    with open_database() as database, database.read() as connection:
        print_json(versions.read_model(connection, model))


@grade_commands.command()
def activate(model: ModelId) -> None:
    """Make a model the active one of its subject. To roll back, name an older one."""
    from app.grades import versions

    with open_database() as database:
        active = database.write(lambda connection: versions.activate_model(connection, COMMAND_LINE, model))
    print(f"Version {active['version']} of {active['subject']} is now active.")


@grade_commands.command()
def delete(model: ModelId) -> None:
    """Delete a model."""
    from app.grades import versions

    with open_database() as database:
        database.write(lambda connection: versions.delete_model(connection, COMMAND_LINE, model))
