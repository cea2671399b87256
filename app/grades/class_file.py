"""A teacher's class file in, and the same rows out with their predictions."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from app.bayes.table import Floats, Table
from app.errors import name_some
from app.formats.errors import FormatError, listed, quoted
from app.formats.sheets.cells import is_absence
from app.formats.sheets.grid import header_key
from app.formats.sheets.own_sheets import write_sheet
from app.formats.sheets.people import in_name_order, joined
from app.formats.sheets.sheet import Layout, Sheet, read_sheet
from app.grades import steps
from app.grades.attributes import Attribute, ImpossibleValue
from app.grades.class_columns import added_columns, propose_roles
from app.grades.markbook import Cells, MarkBook, kind_of_sheet, notes_on
from app.grades.model import GradeModel
from app.grades.options import ClassOptions
from app.grades.prediction import predict, urgency
from app.grades.versions import Chosen

MAX_ROWS = 20_000
NO_DATA = "nothing is known of this student"


class PredictedClass(NamedTuple):
    columns: list[str]
    rows: list[list[str]]
    students: list[str]  # By row, as are the next three.
    ids: list[str]
    row_numbers: list[int]
    predictions: list[dict[str, Any]]
    used: list[str]  # The file's columns that the model read.
    passed_through: list[str]
    absent: list[str]  # The model's attributes that the file lacks.
    notes: list[str]
    layout: Layout

    def describe(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name not in ("ids", "layout")}

    def riskiest_first(self) -> list[dict[str, Any]]:
        rows = zip(self.predictions, self.students, self.ids, self.row_numbers, strict=True)
        named = [prediction | {"name": name, "id": key, "line": line} for prediction, name, key, line in rows]
        return sorted(named, key=lambda row: urgency(row["risk"], row["probabilities"]))


def predict_class(model: GradeModel, data: bytes, options: ClassOptions | None = None) -> PredictedClass:
    """A column's role is the attribute that it holds, or `name`, `student` or `time`. Stores nothing."""
    names = [attribute.name for attribute in model.attributes]
    roles = {"name": "Name", "student": "Student id"} | ({"time": "Time"} if model.series else {})
    kind = kind_of_sheet(roles | {name: name for name in names}, expecting=names, max_rows=MAX_ROWS)
    with read_sheet(data, kind, options) as sheet:
        book = MarkBook.of(sheet, lowest_is_best=model.scheme.lowest_is_best)
        propose_roles(model, sheet, book)
        sheet.settle()
        if _set_aside_nobodys(sheet, names):
            book = MarkBook.of(sheet, lowest_is_best=model.scheme.lowest_is_best)
        for name in names:
            if len(sheet.having(name)) > 1:
                raise FormatError(f"Only one column can be {quoted(name)}.")
        found = {name: book.columns[book.header[at]] for name in names for at in sheet.having(name)}
        if not found:
            raise FormatError(
                f"The file has none of the model's attributes, which are {name_some(names, 40)}."
            )
        table, unrecognised = read_inputs(model, book, found)
        kept = list(range(len(book.rows)))
        if model.series:
            table, latest = _as_steps(model, sheet, book, table)
            kept = latest if options and options.latest_only else kept
        layout = sheet.layout()

    rows, used = [book.rows[row] for row in kept], {cells.name for cells in found.values()}
    naming = in_name_order(sheet, sheet.having("name"))
    ids = [joined(row, sheet.having("student")[:1]) for row in rows]
    absent = [name for name in names if name not in found]
    return PredictedClass(
        columns=book.header,
        rows=rows,
        students=[joined(row, naming) or key for row, key in zip(rows, ids, strict=True)],
        ids=ids,
        row_numbers=[book.row_numbers[row] for row in kept],
        predictions=predict(model, table[kept], [unrecognised[row] for row in kept]),
        used=[name for name in book.header if name in used],
        passed_through=[name for name in book.header if name not in used],
        absent=absent,
        notes=notes_on(sheet) + _warnings(model, ids=ids, absent=absent),
        layout=layout,
    )


def _set_aside_nobodys(sheet: Sheet, attributes: list[str]) -> bool:
    """In a sheet that names its students, a row with no name and no data, such as a row of units."""
    read, before = sheet.having("name", "student", *attributes), len(sheet.rows)

    def is_empty(row: list[str]) -> bool:
        return all(is_absence(row[at]) or not header_key(row[at]) for at in read)

    if sheet.having("name", "student"):
        sheet.set_aside(lambda row: "no name and no data" if is_empty(row) else None)
    return len(sheet.rows) < before


def _warnings(model: GradeModel, *, ids: list[str], absent: list[str]) -> list[str]:
    notes, grades = [], [attribute.name for attribute in model.attributes if attribute.kind == "grade"]
    if grades and set(grades) <= set(absent):
        notes.append(f"The file has no earlier grade ({listed(grades)}), so these predictions are rough.")
    if not model.series and (repeated := [key for key, count in Counter(ids).items() if key and count > 1]):
        notes.append(
            f"This model takes one row for each student, but several rows are of {listed(repeated)}."
        )
    return notes


def read_inputs(
    model: GradeModel, book: MarkBook, found: Mapping[str, Cells], *, strict: bool = True
) -> tuple[Table, list[list[str]]]:
    """The arguments of `predict`. Unless `strict`, a slip among numbers is missing, as in training."""
    values = np.full((len(book.rows), len(model.attributes)), np.nan)
    unrecognised: list[list[str]] = [[] for _ in book.rows]
    for index, attribute in enumerate(model.attributes):
        if cells := found.get(attribute.name):
            values[:, index] = _read_column(attribute, book, cells, strict=strict)
            for row in np.flatnonzero(np.isinf(values[:, index])):
                unrecognised[row].append(attribute.name)
    values[np.isinf(values)] = np.nan
    return model.table(values), unrecognised


def _as_steps(model: GradeModel, sheet: Sheet, book: MarkBook, table: Table) -> tuple[Table, list[int]]:
    """What was known after each row of a long table, and each student's latest row."""
    student, time = sheet.first("student"), sheet.first("time")
    if student is None or time is None:
        raise FormatError(f"This model follows a sequence, so it needs {name_some(model.series or [])}.")
    series, times = steps.read_series(
        book, student=book.columns[book.header[student]], time=book.columns[book.header[time]]
    )
    others = table.select(table.names[1:])
    after = steps.after_each(table.values[:, 0], others, series=series, times=times, scheme=model.scheme)
    # A last row without a mark, as for an absence, says less than the marked one before it.
    order = np.lexsort((times, np.isfinite(table.values[:, 0]))).tolist()
    return after.table, sorted({series[row]: row for row in order}.values())


def _read_column(attribute: Attribute, book: MarkBook, cells: Cells, *, strict: bool) -> Floats:
    """Infinity marks a text that training never saw."""

    def value(text: str) -> float:
        try:
            number = attribute.value(text)
        except ImpossibleValue as fault:
            if not strict and cells.is_numeric and (text in cells.non_numbers or attribute.kind == "number"):
                return math.nan
            raise FormatError(f"{book.where(cells, cells.texts.index(text))}, {fault}.") from None
        return math.inf if number is None else number

    values = cells.convert(value)
    if attribute.kind == "grade" and attribute.scale and attribute.scale[1] >= 20:
        known = values[np.isfinite(values)]
        if (known % 1).any() and known.max() <= 1:
            raise FormatError(
                f"{quoted(cells.name)} holds shares such as {known.max():g}, but the model's marks are "
                f"out of {attribute.scale[1]:g}. Write them as marks."
            )
    return values


def as_csv(chosen: Chosen, predicted: PredictedClass) -> bytes:
    """Predictions from an earlier download are replaced, so that a file can be updated and sent again."""
    model, added = chosen.model, added_columns(chosen.model)
    origin = model.source + (
        " (marks {:g} to {:g})".format(*model.scheme.scale) if model.scheme.scale else ""
    )
    kept = [i for i, name in enumerate(predicted.columns) if name not in added]
    rows = (
        [
            *(row[i] for i in kept),
            prediction["band"],
            "" if prediction["risk"] is None else f"{prediction['risk']:.4f}",
            *(f"{chance:.4f}" for chance in prediction["probabilities"].values()),
            "; ".join(map(_describe_influence, prediction["influences"]))
            if prediction["informed"]
            else NO_DATA,
            "; ".join(prediction["unrecognised"]),
            origin,
            f"{chosen.subject}, version {chosen.version}",
        ]
        for row, prediction in zip(predicted.rows, predicted.predictions, strict=True)
    )
    return write_sheet([*(predicted.columns[i] for i in kept), *added], rows)


def _describe_influence(influence: dict[str, Any]) -> str:
    direction = f" ({influence['direction']})" if influence["direction"] else ""
    return f"{influence['attribute']} = {influence['value']}{direction}"
