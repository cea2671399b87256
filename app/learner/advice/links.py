"""Which questions and records count on which items."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.learner.advice.standing import Flags, Indices
from app.learner.model import StudentModel
from app.learner.records import Records


def on_items(model: StudentModel, values: NDArray[Any], combine: np.ufunc) -> NDArray[Any]:
    """For each question, the `values` of its items combined."""
    count = len(model.questions)
    return np.asarray(combine.reduceat(values[model.members[: model.starts[count]]], model.starts[:count]))


def items_of_questions(model: StudentModel, questions: Indices) -> tuple[Indices, Indices]:
    """One entry for each item of each of `questions`: the place in `questions`, and the item."""
    widths = model.starts[questions + 1] - model.starts[questions]
    places = np.arange(len(questions)).repeat(widths)
    offsets = (model.starts[questions] - widths.cumsum() + widths)[places]
    return places, model.members[offsets + np.arange(len(places))]


def items_of_records(model: StudentModel, records: Records) -> tuple[Indices, Indices]:
    """One entry for each item that each record counts on: the record's place, in order, and the item."""
    direct = np.flatnonzero(records["item"] >= 0)
    asked = np.flatnonzero((records["item"] < 0) & (records["question"] >= 0))
    places, items = items_of_questions(model, records["question"][asked])
    places, items = np.append(asked[places], direct), np.append(items, records["item"][direct])
    order = places.argsort(kind="stable")
    return places[order], items[order]


def records_on(model: StudentModel, records: Records, item: int) -> Indices:
    places, items = items_of_records(model, records)
    return np.asarray(places[items == item])


def questions_on(model: StudentModel, item: int) -> Flags:
    return on_items(model, np.arange(len(model.items)) == item, np.logical_or)
