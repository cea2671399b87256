"""Sequences of assessments as steps: what was known after one, and the band of the next."""

import re

import numpy as np

from app.bayes import Column, Table
from app.bayes.series import PREVIOUS, TIME, History, history
from app.bayes.table import Floats, Ints
from app.formats.errors import FormatError, OptionsNeeded, quoted
from app.formats.sheets.dates import read_dates
from app.formats.sheets.headings import columns_meaning
from app.formats.sheets.people import find_people
from app.formats.sheets.sheet import Sheet
from app.grades.markbook import Cells, MarkBook
from app.grades.scheme import Scheme

_STEP_NAMES = ("date submitted", "day", "week", "month", "term", "period", "step", "assessment")
_ROWS_PER_STUDENT = 1.5
_COUNTED = re.compile(r"([^\W\d]*)[\s_#-]*([0-9]{1,6})")


def find_series(sheet: Sheet, book: MarkBook) -> tuple[Cells, Cells] | None:
    """The student and time columns, if their headings are the usual ones and students have several rows."""
    people = find_people(sheet)
    students = [book.columns[book.header[at]] for at in people.ids + people.names[-1:]]
    dates = [book.header[at] for at in columns_meaning(sheet.header, "date")]
    time = next(filter(None, map(book.find, [*dates, *_STEP_NAMES])), None)
    if students and time:
        steps = set(zip(students[0].texts, time.texts, strict=True))
        if len(steps) >= _ROWS_PER_STUDENT * len(students[0].counts) and len(steps) > 0.9 * len(book.rows):
            return students[0], time
    return None


def read_series(book: MarkBook, *, student: Cells, time: Cells) -> tuple[Ints, Floats]:
    """Each row's student as a number, and its time."""
    for cells in (student, time):
        if "" in cells.counts:
            raise FormatError(f"Row {book.row_numbers[cells.texts.index('')]} has no {quoted(cells.name)}.")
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
