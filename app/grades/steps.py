"""Sequences of assessments as steps: what was known after one, and the band of the next."""

import re

import numpy as np

from app.bayes import Column, Table
from app.bayes.series import PREVIOUS, TIME, History, history
from app.bayes.table import Floats, Ints
from app.formats.errors import FormatError, OptionsNeeded, quoted
from app.formats.results.own_columns import STUDENT
from app.formats.results.own_columns import TIME as TIME_NAMES
from app.formats.sheets.dates import read_dates
from app.grades.scheme import Scheme
from app.grades.sheet import Cells, Sheet

_STUDENT_NAMES = ("id student", *STUDENT, "id")
_TIME_NAMES = (*TIME_NAMES, "date submitted", "day", "week", "month", "term", "period", "step", "assessment")
_COUNTED = re.compile(r"([^\W\d]*)[\s_#-]*([0-9]{1,6})")


def find_series(sheet: Sheet) -> tuple[Cells, Cells] | None:
    """The student and time columns of a long table, by their usual names."""
    student, time = (
        next(filter(None, map(sheet.find, names)), None) for names in (_STUDENT_NAMES, _TIME_NAMES)
    )
    return (student, time) if student and time and len(student.counts) < len(student.texts) else None


def read_series(sheet: Sheet, *, student: Cells, time: Cells) -> tuple[Ints, Floats]:
    """Each row's student as a number, and its time."""
    for cells in (student, time):
        if "" in cells.counts:
            raise FormatError(f"Row {sheet.row_numbers[cells.texts.index('')]} has no {quoted(cells.name)}.")
    return np.unique(np.array(student.texts, dtype=object), return_inverse=True)[1], _times(time)


def _times(cells: Cells) -> Floats:
    counted = {text: match for text in cells.counts if (match := _COUNTED.fullmatch(text))}
    if len(counted) == len(cells.counts) and len({match[1].casefold() for match in counted.values()}) == 1:
        return cells.convert(lambda text: int(counted[text][2]))
    if np.isfinite(cells.numbers).all() and not any("/" in text for text in cells.counts):
        return cells.numbers
    try:
        dates = read_dates(cells.counts)
    except OptionsNeeded:
        raise FormatError(
            f"The dates in {quoted(cells.name)} could be day or month first. Write them like 2026-03-02."
        ) from None
    return cells.convert(lambda text: dates[text].timestamp())


def after_each(marks: Floats, others: Table, *, series: Ints, times: Floats, scheme: Scheme) -> History:
    """One row for each mark: its class, itself, the mark before, the mean so far, and `others`."""
    past = history(
        Table((Column(scheme.target),), marks[:, None]), scheme.classify(marks), series=series, times=times
    )
    table = past.table.select(column for column in past.table.names if column != TIME)
    if clash := set(table.names) & set(others.names):
        raise FormatError(f"A sequence model needs the name {quoted(min(clash))}. Rename that column.")
    table.values[np.isnan(marks), table.names.index(PREVIOUS)] = np.nan
    return History(table.beside(others), past.following)
