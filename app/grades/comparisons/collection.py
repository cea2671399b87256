"""GSA-NB's third rule against its rivals over a folder of data sets, such as those from UCI."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.bayes import Classifier, Table, cross_validate, make_classifier, measure, stratified_folds
from app.bayes.counting import TooLargeError
from app.bayes.table import Ints, table_from_columns
from app.bayes.validation import Progress, part_of
from app.bayes.wrappers import Searched
from app.formats.errors import FormatError
from app.formats.sheets.sheet import Kind, read_sheet
from app.grades.comparisons.contest import make_peer
from app.grades.comparisons.options import PEERS
from app.grades.markbook import MarkBook
from app.grades.past import MAX_ROWS

CHAMPION = "gsanb3"
GRID = {"penalty": (2.0, 1.0, 0.5, 0.25), "max_group": (2, 3, 4)}
TIE = 0.5  # Percentage points.
_GAPS = ("", "?")
_KIND = Kind({}, is_header=lambda _: False, of_people=False, max_rows=MAX_ROWS)

# Per cent, by data set and then by algorithm. One that cannot take a set has no entry there.
Accuracies = dict[str, dict[str, float]]


def read_set(path: Path, *, text_columns: Collection[str]) -> tuple[Table, Ints]:
    """The last column is the class. A column of numbers is numeric unless `text_columns` names it."""
    try:
        with read_sheet(path.read_bytes(), _KIND) as sheet:
            book = replace(MarkBook.of(sheet), ungraded=frozenset())
    except FormatError as error:
        raise FormatError(f"{path.name}: {error}") from None
    book = book.only(place for place, row in enumerate(book.rows) if row[-1] not in _GAPS)
    if len(book.rows) < 10 or len(book.header) < 2:
        raise FormatError(f"{path.name} needs ten rows, an attribute and a class.")
    *attributes, classes = book.columns.values()
    columns = {
        # "NA" is a gap among numbers, but "none" or "unknown" among words is a value like any other.
        cells.name: cells.numbers.tolist()
        if cells.is_numeric and not cells.non_numbers and cells.name not in text_columns
        else [None if text in _GAPS else text for text in cells.texts]
        for cells in attributes
    }
    return table_from_columns(columns), np.unique(classes.texts, return_inverse=True)[1]


def contender(name: str) -> Classifier:
    if name in PEERS:
        return make_peer(name)
    return Searched(make_classifier(name), GRID) if name.startswith("gsanb") else make_classifier(name)


def measure_sets(
    sets: Mapping[str, tuple[Table, Ints]], *, rivals: Sequence[str], seed: int, progress: Progress
) -> Accuracies:
    names = list(dict.fromkeys([*rivals, CHAMPION]))
    accuracies: Accuracies = {title: {} for title in sets}
    for place, (title, (table, labels)) in enumerate(sets.items()):
        folds = stratified_folds(labels, seed=seed)
        for done, name in enumerate(names, start=place * len(names)):
            step = part_of(progress, done, len(sets) * len(names))
            try:
                held_out = cross_validate(contender(name), table, labels, folds=folds, progress=step)
            except TooLargeError:
                continue
            accuracies[title][name] = 100 * measure(labels, held_out).accuracy
    return accuracies


def outcomes(accuracies: Accuracies, *, rival: str) -> dict[str, dict[str, tuple[float, float]]]:
    """The champion's wins, ties and losses, each with the rival's accuracy and its own."""
    found: dict[str, dict[str, tuple[float, float]]] = {"wins": {}, "ties": {}, "losses": {}}
    for title, row in accuracies.items():
        if rival in row and CHAMPION in row:
            lead = round(row[CHAMPION] - row[rival], 9)
            outcome = "wins" if lead > TIE else "losses" if lead < -TIE else "ties"
            found[outcome][title] = row[rival], row[CHAMPION]
    return found
