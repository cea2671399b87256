"""`masterymap compare`. These commands need no database, and import the numeric code only when run."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.admin.terminal import print_table, progress_bar
from app.errors import Invalid
from app.grades import uploads
from app.grades.commands import AsJson, PastFile, flags_of, print_json
from app.grades.comparisons.options import SHARES, ComparisonOptions, known_contenders
from app.grades.options import parse_options

commands = typer.Typer()
compare_commands = typer.Typer(help="Compare classifiers by cross-validation.", no_args_is_help=True)
commands.add_typer(compare_commands, name="compare")

Seed = Annotated[int, typer.Option(min=0, help="Another seed draws other folds.")]


@compare_commands.command()
@flags_of(ComparisonOptions)
def grades(
    file: PastFile,
    chart: Annotated[Path | None, typer.Option(help="Write the chart to this SVG file.")] = None,
    matrices: Annotated[bool, typer.Option("--matrices", help="Print every confusion matrix.")] = False,
    as_json: AsJson = False,
    **fields: Any,
) -> None:
    """Compare classifiers on a table of past students."""
    from app.grades.comparisons.contest import compare

    options = parse_options(ComparisonOptions, fields)
    if chart:
        chart.parent.mkdir(parents=True, exist_ok=True)
    with progress_bar("Comparing") as progress:
        result = compare(uploads.read(file), options, progress=progress)
    if chart:
        chart.write_text(result["chart"], encoding="utf-8")
    if as_json:
        print_json(result)
    else:
        _print_comparison(result, every_matrix=matrices)


def _print_comparison(result: dict[str, Any], *, every_matrix: bool) -> None:
    ranked = sorted(result["classifiers"], key=lambda entry: -entry["metrics"]["accuracy"])
    best = ranked[0]["algorithm"]
    p_values = {
        test[other]: f"{test['p_value']:.3f}"
        for test in result["mcnemar"]
        for own, other in (("first", "second"), ("second", "first"))
        if test[own] == best
    }
    print(f"{result['rows']} rows, {len(result['attributes'])} attributes, {result['validation']}\n")
    print_table(
        ["", *SHARES.values(), "Log-loss", "p"],
        [
            [
                entry["algorithm"],
                *(f"{entry['metrics'][field]:.1%}" for field in SHARES),
                f"{entry['metrics']['log_loss']:.3f}",
                p_values.get(entry["algorithm"], ""),
            ]
            for entry in ranked
        ],
    )
    if p_values:
        print(f"\np: McNemar's test against {best}.")
    for entry in ranked if every_matrix else ranked[:1]:
        print(f"\n{entry['algorithm']}: true bands down, predicted bands across")
        rows = zip(result["band_order"], entry["confusion_matrix"], strict=True)
        print_table(["", *result["band_order"]], [[band, *counts] for band, counts in rows])
    left_out = ", ".join(f"{column['column']} ({column['role']})" for column in result["left_out"])
    skipped = [f"Skipped {entry['algorithm']}: {entry['reason']}" for entry in result["skipped"]]
    print("", *[f"Left out: {left_out}"] * bool(left_out), *skipped, *result["notes"], sep="\n")


@compare_commands.command()
def paper(file: PastFile, seed: Seed = 0) -> None:
    """Print the grade paper's two tables from UCI's student-por.csv, with nothing leaking."""
    from app.grades.comparisons.paper import paper_tables

    with progress_bar("Comparing") as progress:
        tables = paper_tables(uploads.read(file), seed=seed, progress=progress)
    fields = ("accuracy", "recall", "auc", "f1")
    for title, rows in tables.items():
        print(title)
        print_table(
            ["", *(SHARES[field] for field in fields)],
            [[name, *(f"{getattr(row, field):.1%}" for field in fields)] for name, row in rows.items()],
        )
        print()
    print("The paper reports about 96.5% accuracy for iwhnb on student-por.csv. That does not reproduce.")


@compare_commands.command()
def uci(
    folder: Annotated[Path, typer.Argument(help="CSV files, each with the class in its last column.")],
    rivals: Annotated[
        str, typer.Option(help="What gsanb3 is set against.")
    ] = "nb,cenb,tan,genb,tree-entropy,tree-gini,backprop",
    charts: Annotated[Path, typer.Option(help="The folder for the scatter plots.")] = Path("charts"),
    text_columns: Annotated[str, typer.Option(help="Columns whose numbers are only labels.")] = "deg-malig",
    seed: Seed = 0,
) -> None:
    """Print 10-fold accuracy on each data set, and plot gsanb3's wins, ties and losses."""
    from app.grades.comparisons.charts import scatter_chart
    from app.grades.comparisons.collection import CHAMPION, measure_sets, outcomes, read_set

    try:
        names = [name for name in known_contenders(rivals.split(",")) if name != CHAMPION]
    except ValueError as error:
        raise Invalid(f"--rivals: {error}.") from None
    texts = [name.strip() for name in text_columns.split(",")]
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".csv")
    if not paths:
        raise Invalid(f"{folder} holds no CSV file.")
    sets = {path.stem: read_set(path, text_columns=texts) for path in paths}
    charts.mkdir(parents=True, exist_ok=True)
    with progress_bar("Comparing") as progress:
        accuracies = measure_sets(sets, rivals=names, seed=seed, progress=progress)

    columns = [*names, CHAMPION]
    rows = [
        [title, *(f"{row[n]:.1f}" if n in row else "-" for n in columns)] for title, row in accuracies.items()
    ]
    if complete := [row for row in accuracies.values() if len(row) == len(columns)]:
        rows.append(["mean", *(f"{sum(row[n] for row in complete) / len(complete):.1f}" for n in columns)])
    print_table(["Accuracy, %", *(name.removeprefix("tree-") for name in columns)], rows)
    summary = []
    for rival in names:
        if any((found := outcomes(accuracies, rival=rival)).values()):
            path = charts / f"{CHAMPION}-against-{rival}.svg"
            path.write_text(scatter_chart(found, across=rival, up=CHAMPION), encoding="utf-8")
            summary.append([rival, *map(len, found.values()), path])
    print()
    print_table([f"{CHAMPION} against", "wins", "ties", "losses", "plot"], summary)
