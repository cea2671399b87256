"""A teacher's class file in, and the same rows out with their predictions."""

import math
from typing import Any, NamedTuple

import numpy as np

from app.bayes.table import Floats, Table
from app.errors import name_some
from app.formats.errors import FormatError, quoted
from app.formats.sheets.own_sheets import write_sheet
from app.grades import steps
from app.grades.attributes import Attribute, ImpossibleValue
from app.grades.model import GradeModel
from app.grades.prediction import misspelling_of, predict
from app.grades.sheet import Cells, Sheet, read_sheet

MAX_ROWS = 20_000
NO_DATA = "nothing is known of this student"


class PredictedClass(NamedTuple):
    columns: list[str]
    rows: list[list[str]]
    predictions: list[dict[str, Any]]  # By row.
    used: list[str]  # The file's columns that the model read.
    passed_through: list[str]
    absent: list[str]  # The model's attributes that the file lacks.


def predict_class(model: GradeModel, data: bytes) -> PredictedClass:
    """Stores nothing."""
    names = [attribute.name for attribute in model.attributes]
    sheet = read_sheet(data, expecting=names, max_rows=MAX_ROWS)
    found = _match(model, sheet)
    used = {cells.name for cells in found.values()}
    absent = [name for name in names if name not in found]
    extra = [name for name in sheet.header if name not in used]
    for name in extra:
        if name not in model.file_columns and (meant := misspelling_of(name, absent)):
            raise FormatError(
                f"The column {quoted(name)} looks like the model's {quoted(meant)}, which the file lacks. "
                "Correct its name or, if it is something else, make the name more different."
            )
    if not used:
        raise FormatError(f"The file has none of the model's attributes, which are {name_some(names, 40)}.")
    predictions = predict(model, *read_inputs(model, sheet))
    return PredictedClass(
        sheet.header, sheet.rows, predictions, [n for n in sheet.header if n in used], extra, absent
    )


def _match(model: GradeModel, sheet: Sheet) -> dict[str, Cells]:
    """A column stands for an attribute in any letter case, unless it had a meaning of its own in training."""
    found = {attribute.name: sheet.find(attribute.name) for attribute in model.attributes}
    return {
        name: cells
        for name, cells in found.items()
        if cells and (cells.name == name or cells.name not in model.file_columns)
    }


def read_inputs(model: GradeModel, sheet: Sheet, *, strict: bool = True) -> tuple[Table, list[list[str]]]:
    """The arguments of `predict`. Unless `strict`, text in place of a number is missing, as in training."""
    found = _match(model, sheet)
    values = np.full((len(sheet.rows), len(model.attributes)), np.nan)
    unrecognised: list[list[str]] = [[] for _ in sheet.rows]
    for index, attribute in enumerate(model.attributes):
        if cells := found.get(attribute.name):
            values[:, index] = _read_column(attribute, sheet, cells, strict=strict)
            for row in np.flatnonzero(np.isinf(values[:, index])):
                unrecognised[row].append(attribute.name)
    values[np.isinf(values)] = np.nan
    table = model.table(values)
    if model.series:
        student, time = map(sheet.find, model.series)
        if student is None or time is None:
            raise FormatError(f"This model follows a sequence, so it needs {name_some(model.series)}.")
        series, times = steps.read_series(sheet, student=student, time=time)
        others = table.select(table.names[1:])
        table = steps.after_each(values[:, 0], others, series=series, times=times, scheme=model.scheme).table
    return table, unrecognised


def _read_column(attribute: Attribute, sheet: Sheet, cells: Cells, *, strict: bool) -> Floats:
    """Infinity marks a text that training never saw."""

    def value(text: str) -> float:
        try:
            number = attribute.value(text)
        except ImpossibleValue as fault:
            if not strict and cells.is_numeric and text in cells.non_numbers:
                return math.nan
            raise FormatError(f"{sheet.where(cells, cells.texts.index(text))}, {fault}.") from None
        return math.inf if number is None else number

    return cells.convert(value)


def riskiest_first(predicted: PredictedClass, *, roles: dict[str, str]) -> list[dict[str, Any]]:
    """Each prediction with `who`: the two columns that best tell students apart, among ids and new ones."""
    variety = {
        place: len({row[place] for row in predicted.rows})
        for place, name in enumerate(predicted.columns)
        if name in predicted.passed_through and roles.get(name, "id") == "id"
    }
    best = sorted(variety, key=lambda place: -variety[place])[:2]
    naming = sorted(place for place in best if 2 * variety[place] > variety[best[0]])
    rows = [
        prediction | {"who": " ".join(row[place] for place in naming).strip() or f"Student {number}"}
        for number, (row, prediction) in enumerate(zip(predicted.rows, predicted.predictions, strict=True), 1)
    ]
    return sorted(rows, key=lambda row: -(row["risk"] or 0))


def as_csv(model: GradeModel, predicted: PredictedClass) -> bytes:
    """Predictions from an earlier download are replaced, so that a file can be updated and sent again."""
    bands = model.scheme.bands
    added = ["predicted band", "risk of failing", *(f"chance of {band}" for band in bands), "moved most by"]
    added += ["not recognised", "model trained on"]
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
            "; ".join(map(describe_influence, prediction["influences"]))
            if prediction["informed"]
            else NO_DATA,
            "; ".join(prediction["unrecognised"]),
            origin,
        ]
        for row, prediction in zip(predicted.rows, predicted.predictions, strict=True)
    )
    return write_sheet([*(predicted.columns[i] for i in kept), *added], rows)


def describe_influence(influence: dict[str, Any]) -> str:
    direction = f" ({influence['direction']})" if influence["direction"] else ""
    return f"{influence['attribute']} = {influence['value']}{direction}"
