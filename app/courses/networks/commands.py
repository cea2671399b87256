from pathlib import Path
from typing import Annotated

import typer

from app.access.callers import COMMAND_LINE
from app.admin.terminal import open_database
from app.courses.networks import exchange
from app.courses.networks.report import compile_report
from app.courses.setup.commands import CourseId, read_path, stored_course
from app.errors import Invalid, name_some
from app.formats.networks import NetworkFormat

commands = typer.Typer()
network_commands = typer.Typer(
    help="See how a course was compiled, and exchange its network as XDSL or BIF.", no_args_is_help=True
)
commands.add_typer(network_commands, name="network")

_FORMATS: dict[str, NetworkFormat] = {".xdsl": "xdsl", ".bif": "bif"}


@network_commands.command()
def show(course: CourseId, json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Show a course's moral edges, fill-in edges, cliques, separators, cells and any edges cut."""
    report = compile_report(stored_course(course))
    if json:
        print(report.model_dump_json(indent=2))
        return
    kind = "Exact" if report.exact else "Approximate"
    print(f"{kind}: {report.cells:,} cells, of a budget of {report.budget:,}.")
    sections = {
        "Implied prerequisites, left out": map(" -> ".join, report.implied_edges),
        "Hidden nodes": report.hidden_nodes,
        "Moral edges": map(" -- ".join, report.moral_edges),
        "Fill-in edges": map(" -- ".join, report.fill_in_edges),
        "Cliques": (f"{place}: {', '.join(items)}" for place, items in enumerate(report.cliques)),
        "Separators": (f"{s.cliques[0]} -- {s.cliques[1]}: {', '.join(s.items)}" for s in report.separators),
        "Cut edges": map(" -> ".join, report.cut_edges),
    }
    for heading, entries in sections.items():
        lines = list(entries)
        print(f"{heading} ({len(lines)})", *lines, sep="\n  ")


@network_commands.command()
def export(course: CourseId, file: Annotated[Path, typer.Argument(help="Ends in .xdsl or .bif.")]) -> None:
    """Write a course's Bayesian network, to edit in GeNIe or pyAgrum."""
    if file.suffix.lower() not in _FORMATS:
        raise Invalid(f"The file's name must end in {' or '.join(_FORMATS)}.")
    file.write_bytes(exchange.export_network(stored_course(course), _FORMATS[file.suffix.lower()]))
    print(f"Wrote {file}.")


@network_commands.command("import")
def import_(
    course: CourseId,
    file: Annotated[Path, typer.Argument(help="An XDSL or BIF file.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")
    ] = False,
) -> None:
    """Create or update a course from a network. Each node is an item, with the file's table."""
    data = read_path(file)
    with open_database() as database:
        change = exchange.import_network(database, COMMAND_LINE, course, data, dry_run=dry_run)
    verb = "create" if change.created else "update"
    print(f"{f'Would {verb}' if dry_run else f'{verb.title()}d'} {course}: {change.items} items.")
    for label, items in (("Added", change.added), ("Removed", change.removed)):
        if items and not change.created:
            print(f"{label}: {name_some(items)}.")
