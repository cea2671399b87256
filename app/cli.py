"""The `masterymap` command: every subject's commands, put together."""

import sys
from importlib import import_module

import typer

from app.errors import REFUSALS, as_problem
from app.kit.runtime import collect_garbage_rarely

MODULES = (
    "admin.serve", "access.commands", "courses.setup.commands", "intake.files.commands",
    "students.rosters.commands", "courses.networks.commands", "mastery.calibration.commands",
    "grades.commands", "grades.comparisons.commands", "admin.commands",
    "students.commands", "grades.forecast.commands",
)  # fmt: skip


def main() -> None:
    collect_garbage_rarely()
    cli = typer.Typer(
        help="Tells teachers what each student knows.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in MODULES:
        cli.add_typer(import_module(f"app.{module}").commands)
    try:
        cli(prog_name="masterymap")
    except REFUSALS as refusal:
        sys.exit(f"error: {as_problem(refusal).detail}")
    except OSError as error:
        sys.exit(f"error: {error}")
