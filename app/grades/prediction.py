"""A model's predictions, each with its risk of failing and the attributes that moved it most."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from app.bayes import Table
from app.bayes.series import PREVIOUS
from app.bayes.table import Floats
from app.errors import Invalid, name_some
from app.formats.errors import quoted
from app.formats.sheets.grid import header_key
from app.grades.attributes import Attribute, ImpossibleValue
from app.grades.model import GradeModel
from app.grades.steps import after_each

MAX_INFLUENCES = 3
MAX_SEQUENCE = 200
# A smaller shift is noise, whose direction may mislead.
_MIN_SHIFT = 0.01
_CLEAR_SHIFT = 0.05
_CHUNK_ROWS, _CHUNK_CELLS = 2000, 5_000_000


def predict_students(model: GradeModel, students: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """A model of a long table takes the marks so far as a list, oldest first, under its target's name."""
    position = {attribute.name: index for index, attribute in enumerate(model.attributes)}
    unused = set(model.file_columns)
    values = np.full((len(students), len(position)), np.nan)
    unrecognised: list[list[str]] = [[] for _ in students]
    sequences = [[math.nan] for _ in students]
    for row, student in enumerate(students):
        for name, cell in student.items():
            if name not in position:
                if name not in unused:
                    raise _refusal(row, name, _no_such_attribute(name, position))
            elif model.series and name == model.scheme.target:
                sequences[row] = _sequence(model.attributes[0], cell, row=row)
            elif (value := _value(model.attributes[position[name]], cell, row=row)) is None:
                unrecognised[row].append(name)
            else:
                values[row, position[name]] = value
    table = model.table(values)
    if model.series and students:
        owners = np.repeat(np.arange(len(students)), [len(marks) for marks in sequences])
        others = table.select(table.names[1:])[owners]
        times = np.arange(len(owners), dtype=np.float64)
        steps = after_each(np.concatenate(sequences), others, series=owners, times=times, scheme=model.scheme)
        table = steps.table[steps.following < 0]
    return predict(model, table, unrecognised)


def _sequence(attribute: Attribute, cell: Any, *, row: int) -> list[float]:
    cells = cell if isinstance(cell, list) else [cell]
    if len(cells) > MAX_SEQUENCE:
        raise _refusal(row, attribute.name, f"has more than {MAX_SEQUENCE} marks. Send the latest")
    marks = [_value(attribute, each, row=row) for each in cells]
    return [mark for mark in marks if mark is not None and not math.isnan(mark)] or [math.nan]


def _value(attribute: Attribute, cell: Any, *, row: int) -> float | None:
    try:
        return attribute.value(cell)
    except ImpossibleValue as fault:
        raise _refusal(row, attribute.name, f"is {quoted(str(cell))}, {fault}") from None


def _refusal(row: int, name: str, fault: str) -> Invalid:
    field = f"students[{row}].{name[:80]}"
    return Invalid(f"{field} {fault}.", errors=[{"field": field, "detail": fault}])


def _no_such_attribute(name: str, known: Collection[str]) -> str:
    likely = misspelling_of(name, known)
    hint = f"Perhaps it is {quoted(likely)}" if likely else f"Those are {name_some(list(known), 40)}"
    return f"is not one of the model's attributes. {hint}"


def misspelling_of(name: str, known: Collection[str]) -> str | None:
    from rapidfuzz.distance import OSA

    key = header_key(name[:600])
    for candidate in sorted(known, key=lambda candidate: OSA.distance(key, header_key(candidate))):
        other = header_key(candidate)
        # "Term 3" is another column than "Term 2", not a slip for it.
        renumbered = len(key) == len(other) and all(
            a == b or (a + b).isdigit() for a, b in zip(key, other, strict=True)
        )
        slips = 0 if renumbered or len(key) < 3 else 1 if len(other) < 8 else 2
        if key and OSA.distance(key, other) <= slips:
            return candidate
    return None


def predict(model: GradeModel, table: Table, unrecognised: list[list[str]]) -> list[dict[str, Any]]:
    """`unrecognised` gives, by row, the attributes whose text training never saw."""
    size = min(_CHUNK_ROWS, 1 + _CHUNK_CELLS // len(table.columns) ** 2)
    chunks = (table[start : start + size] for start in range(0, len(table), size))
    predictions = chain.from_iterable(_predict(model, chunk) for chunk in chunks)
    return [each | {"unrecognised": names} for each, names in zip(predictions, unrecognised, strict=True)]


def _predict(model: GradeModel, table: Table) -> list[dict[str, Any]]:
    """An attribute's influence is the probability that moves to other bands when it is withheld."""
    scheme = model.scheme
    classes, without = map(model.all_classes, model.classifier.explain(table))
    bands = classes @ scheme.to_bands
    risks = (
        [None] * len(table) if scheme.failing is None else np.minimum(classes @ scheme.failing, 1).tolist()
    )
    known = np.isfinite(table.values).sum(axis=1)
    moves = bands[:, None] - without @ scheme.to_bands
    # Where the grades all agree, withholding any one of them changes little, yet they are the reason.
    alone = (np.abs(moves).sum(axis=2).max(axis=1) / 2 < _CLEAR_SHIFT) & (known > 1)
    if alone.any():
        moves[alone] = _moves_alone(model, table[alone])
    shifts = np.abs(moves).sum(axis=2) / 2
    strongest = np.argsort(-shifts, axis=1, kind="stable")[:, :MAX_INFLUENCES]
    falls = moves @ np.arange(len(scheme.bands))

    def influence(row: int, column: int) -> dict[str, Any]:
        name, value = _shown(model, table.columns[column].name, float(table.values[row, column]))
        direction = ("down" if falls[row, column] > 0 else "up") if scheme.ordered else None
        measured = {"shift": float(shifts[row, column]), "alone": bool(alone[row])}
        return {"attribute": name, "value": value, "direction": direction, **measured}

    return [
        {
            "band": scheme.bands[chances.index(max(chances))],
            "probabilities": dict(zip(scheme.bands, chances, strict=True)),
            "risk": risks[row],
            "influences": [influence(row, i) for i in columns if shifts[row, i] >= _MIN_SHIFT],
            "informed": bool(known[row]),
        }
        for row, (chances, columns) in enumerate(zip(bands.tolist(), strongest.tolist(), strict=True))
    ]


def _moves_alone(model: GradeModel, table: Table) -> Floats:
    """(rows, columns, bands): the probability that each grade moves when nothing else is known.

    A row without a grade gets this for each of its other cells.
    """
    known = np.isfinite(table.values)
    grades = known & np.isin(table.names, [each.name for each in model.attributes if each.kind == "grade"])
    rows, columns = np.where(grades.any(axis=1, keepdims=True), grades, known).nonzero()
    singles = np.full((len(rows) + 1, len(table.columns)), np.nan)
    singles[np.arange(len(rows)), columns] = table.values[rows, columns]
    bands = model.probabilities(Table(table.columns, singles)) @ model.scheme.to_bands
    moves = np.zeros((*known.shape, bands.shape[1]))
    moves[rows, columns] = bands[:-1] - bands[-1]
    return moves


def urgency(risk: float | None, probabilities: Mapping[str, float]) -> tuple[float, float]:
    """A sort key: the most at risk first and, where risks round alike, the lowest outlook first."""
    return -round(risk or 0, 2), -sum(place * chance for place, chance in enumerate(probabilities.values()))


def _shown(model: GradeModel, name: str, value: float) -> tuple[str, str | float]:
    if model.series and name == PREVIOUS:
        return "latest band", model.scheme.class_names[int(value)]
    levels = next((attribute.levels for attribute in model.attributes if attribute.name == name), None)
    return name, levels[int(value)] if levels else int(value) if value.is_integer() else round(value, 4)
