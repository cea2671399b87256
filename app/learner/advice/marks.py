"""A class's raw marks as flat arrays, for advice that must not depend on the model or its calibration."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.learner.advice.links import items_of_records
from app.learner.advice.standing import Indices
from app.learner.conditional_tables import Floats
from app.learner.model import StudentModel
from app.learner.records import RECORD, Records

DAY = 86_400 * 10**6


class Marks(NamedTuple):
    """One entry for each item of each scored record, student by student and then in time order."""

    student: Indices
    item: Indices
    question: Indices  # -1 for a score on the item itself.
    at: Indices
    score: Floats

    def where(self, chosen: NDArray[Any]) -> "Marks":
        places = np.flatnonzero(chosen)
        return Marks._make(array.take(places) for array in self)


def collect_marks(model: StudentModel, trails: Iterable[Records]) -> Marks:
    """From each student's records in time order. Students are numbered in the order given."""
    trails = list(trails)
    # Joining bytes is many times quicker than concatenating structured arrays.
    records = np.frombuffer(b"".join(own.tobytes() for own in trails), RECORD)
    student = np.arange(len(trails)).repeat([len(own) for own in trails])
    places, items = items_of_records(model, records)
    question = np.where(records["item"] < 0, records["question"], -1).astype(np.int64)
    marks = Marks(student[places], items, question[places], records["at"][places], records["score"][places])
    return marks.where(marks.score >= 0)


def group_means(groups: NDArray[Any], values: Floats, count: int = 0, *, shrink: float = 0) -> Floats:
    """The mean of `values` in each group, with `shrink` imaginary zeros added. NaN for an empty group."""
    sizes = np.bincount(groups, minlength=count) + shrink
    return np.asarray(np.bincount(groups, values, count) / np.where(sizes > 0, sizes, np.nan))
