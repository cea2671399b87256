"""A spreadsheet of students as named columns, and the ways in which people fill in a cell."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.bayes.table import Floats
from app.errors import name_some
from app.formats.errors import FormatError, quoted
from app.formats.results.own_columns import is_summary, read_mark
from app.formats.sheets.grid import data_rows, find_column, find_header, first_full_row, header_key, read_grid

MAX_COLUMNS = 500
MAX_NUMBER = 1e15
MAX_NAME_LENGTH = 512

# By `header_key`, under which "-", "?" and "" are all empty.
_BLANKS = frozenset({"", "na", "nan", "null", "unknown", "missing"})
_ABSENCES = _BLANKS | {"abs", "ab", "absent", "ex", "exc", "excused", "exempt", "inc", "incomplete", "none"}


def is_blank(cell: str) -> bool:
    return header_key(cell) in _BLANKS and cell not in ("+", "++", "✓", "✔", "✗", "✘")


def is_absence(cell: str) -> bool:
    """Whether a cell says that there is no number to give."""
    return header_key(cell) in _ABSENCES


def number_in(cell: str) -> float | None:
    """12, "12,5", "60%" and "12/20" give 12, 12.5, 60 and 12."""
    mark = read_mark(cell) if any(map(str.isdigit, cell[:50])) else None
    return mark.points if mark and abs(mark.points) < MAX_NUMBER else None


def label_key(cell: str) -> str:
    """The form in which two spellings of one label are equal."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).replace("\u2212", "-").rstrip(".")


@dataclass(frozen=True)
class Cells:
    """One column. Columns repeat themselves, so everything is worked out once for each distinct text."""

    name: str
    texts: Sequence[str]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.texts)

    def convert(self, value: Callable[[str], float | None]) -> Floats:
        """None becomes NaN."""
        values = {text: value(text) for text in self.counts}
        return np.array([values[text] for text in self.texts], dtype=np.float64)

    @cached_property
    def numbers(self) -> Floats:
        return self.convert(number_in)

    @cached_property
    def non_numbers(self) -> Counter[str]:
        """The texts that are neither numbers nor the usual ways to say that one is missing."""
        return Counter({t: n for t, n in self.counts.items() if number_in(t) is None and not is_absence(t)})

    @cached_property
    def is_numeric(self) -> bool:
        numbers = int(np.isfinite(self.numbers).sum())
        return numbers > 0 and numbers >= 4 * self.non_numbers.total()

    @cached_property
    def labels(self) -> dict[str, str]:
        """Each label's commonest spelling, by its `label_key` and in the order of those keys."""
        ranked = sorted(self.counts, key=lambda text: (self.counts[text], text))
        return dict(sorted({label_key(text): text for text in ranked if not is_blank(text)}.items()))

    @cached_property
    def codes(self) -> Floats:
        """Positions in `labels`."""
        position = {label: index for index, label in enumerate(self.labels)}
        return self.convert(lambda text: position.get(label_key(text)))


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[list[str]]
    row_numbers: list[int]  # As a spreadsheet program counts its rows.

    @cached_property
    def columns(self) -> dict[str, Cells]:
        texts = zip(*self.rows, strict=True)
        return {name: Cells(name, cells) for name, cells in zip(self.header, texts, strict=True)}

    def find(self, name: str) -> Cells | None:
        if name in self.columns:
            return self.columns[name]
        position = find_column(self.header, name) if header_key(name) else None
        return None if position is None else self.columns[self.header[position]]

    def require(self, name: str, *, option: str) -> Cells:
        if (cells := self.find(name)) is None:
            raise FormatError(
                f"`{option}` names the column {quoted(name)}, which the file lacks. "
                f"It has {name_some([name[:60] for name in self.header], 40)}."
            )
        return cells

    def only(self, kept: Iterable[int]) -> "Sheet":
        rows = list(kept)
        return Sheet(self.header, [self.rows[i] for i in rows], [self.row_numbers[i] for i in rows])

    def students_only(self) -> "Sheet":
        """Without a mark book's row of maximum points at the top, and its totals at the bottom."""

        def label(row: int) -> str:
            return next(filter(None, self.rows[row]))

        stop = len(self.rows)
        while stop > 1 and is_summary(label(stop - 1)):
            stop -= 1
        return self.only(range(stop > 1 and header_key(label(0)) == "pointspossible", stop))

    def where(self, cells: Cells, row: int) -> str:
        return f"Row {self.row_numbers[row]} has {quoted(cells.texts[row])} for {quoted(cells.name)}"


def read_sheet(data: bytes, *, expecting: Iterable[str], max_rows: int) -> Sheet:
    """The header is the first well-filled row near the top that has one of the `expecting` names."""
    grid = read_grid(data)
    if len(grid[0]) > MAX_COLUMNS:
        raise FormatError(f"The file has {len(grid[0]):,} columns, and the limit is {MAX_COLUMNS}.")
    keys = {header_key(name) for name in expecting} - {""}
    fullest = first_full_row(grid)
    enough = 0.6 * sum(map(bool, grid[fullest]))
    found = find_header(grid, lambda row: sum(map(bool, row)) > enough and keys & set(map(header_key, row)))
    top = fullest if found is None else found

    rows = [(number, row) for number, row in data_rows(grid, top) if row != grid[top]]
    if not rows:
        raise FormatError("The file has no rows below its header.")
    if len(rows) > max_rows:
        raise FormatError(f"The file has {len(rows):,} rows, and the limit is {max_rows:,}.")
    header = [name[:MAX_NAME_LENGTH] or f"column {place}" for place, name in enumerate(grid[top], start=1)]
    name, count = Counter(header).most_common(1)[0]
    if count > 1:
        raise FormatError(f"Row {top + 1} names {count} columns {quoted(name)}. Give each its own name.")
    return Sheet(header, [row for _, row in rows], [number for number, _ in rows])
