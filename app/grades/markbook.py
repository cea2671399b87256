"""A sheet's students as named columns of marks, numbers and labels."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from app.bayes.table import Floats
from app.errors import name_some
from app.formats.errors import FormatError, quoted
from app.formats.sheets.cells import is_absence, is_blank, read_mark
from app.formats.sheets.grid import header_key
from app.formats.sheets.headings import names_people
from app.formats.sheets.sheet import Kind, Sheet

MAX_COLUMNS = 500
MAX_NUMBER = 1e15
# Among marks, these words are results below the lowest mark, and not missing ones.
UNGRADED = frozenset({"u", "ungraded", "unclassified", "f", "fail", "failed"})
_FINAL = re.compile(r"final|result|grade|exam", re.IGNORECASE)


def kind_of_sheet(roles: Mapping[str, str], *, expecting: Iterable[str], max_rows: int) -> Kind:
    """Its header is the row that names students, or one of the columns `expecting`."""
    keys = set(map(header_key, expecting)) - {""}
    return Kind(
        roles, lambda row: names_people(row) or not keys.isdisjoint(map(header_key, row)), max_rows=max_rows
    )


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
    ungraded: frozenset[str] = UNGRADED

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.texts)

    def convert(self, value: Callable[[str], float | None]) -> Floats:
        """None becomes NaN."""
        values = {text: value(text) for text in self.counts}
        return np.array([values[text] for text in self.texts], dtype=np.float64)

    @cached_property
    def numbers(self) -> Floats:
        return self.convert(lambda text: 0 if text in self.zeros else number_in(text))

    @cached_property
    def zeros(self) -> set[str]:
        """The texts such as "U" that count as a mark of 0, if the column holds marks at all."""
        words = {text for text in self.counts if label_key(text[:20]) in self.ungraded}
        return words if words and any(number_in(text) is not None for text in self.counts) else set()

    @cached_property
    def non_numbers(self) -> Counter[str]:
        """The texts that are neither numbers nor the usual ways to say that one is missing."""
        words = (text for text in self.counts if number_in(text) is None and text not in self.zeros)
        return Counter({text: self.counts[text] for text in words if not is_absence(text)})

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
class MarkBook:
    header: list[str]
    rows: list[list[str]]
    row_numbers: list[int]  # As a spreadsheet program counts its rows.
    ungraded: frozenset[str] = UNGRADED

    @classmethod
    def of(cls, sheet: Sheet, *, lowest_is_best: bool = False) -> Self:
        """Where low marks are the good ones, no word may count as 0."""
        if len(sheet.columns) > MAX_COLUMNS:
            raise FormatError(f"The file has {len(sheet.columns):,} columns, and the limit is {MAX_COLUMNS}.")
        if not sheet.rows:
            raise FormatError(" ".join(["The file has no rows below its header.", *notes_on(sheet)]))
        header, numbers = [column.name for column in sheet.columns], [number for number, _ in sheet.rows]
        return cls(
            header, [row for _, row in sheet.rows], numbers, frozenset() if lowest_is_best else UNGRADED
        )

    @cached_property
    def columns(self) -> dict[str, Cells]:
        texts = zip(*self.rows, strict=True) if self.rows else [()] * len(self.header)
        return {
            name: Cells(name, cells, self.ungraded) for name, cells in zip(self.header, texts, strict=True)
        }

    def find(self, name: str) -> Cells | None:
        """In any letter case."""
        alike = (cells for cells in self.columns.values() if header_key(cells.name) == header_key(name) != "")
        return self.columns.get(name) or next(alike, None)

    def require(self, name: str, *, option: str) -> Cells:
        if (cells := self.find(name)) is None:
            raise FormatError(
                f"`{option}` names the column {quoted(name)}, which the file lacks. "
                f"It has {name_some([name[:60] for name in self.header], 40)}."
            )
        return cells

    def only(self, kept: Iterable[int]) -> Self:
        rows = list(kept)
        return replace(
            self, rows=[self.rows[i] for i in rows], row_numbers=[self.row_numbers[i] for i in rows]
        )

    def where(self, cells: Cells, row: int) -> str:
        return f"Row {self.row_numbers[row]} has {quoted(cells.texts[row])} for {quoted(cells.name)}"


def doubt_twins(sheet: Sheet, at: int) -> None:
    """Asks about any other column with the same heading as this one, since either may be meant."""
    for other, heading in enumerate(sheet.header):
        if other != at and heading == sheet.header[at] != "" and not sheet.columns[at].given:
            sheet.doubt(other, "ignore", "Another column has the same heading.")


def find_target(sheet: Sheet, book: MarkBook, named: str | None) -> Cells:
    """The column of final results: the one given that role, or named, or G3. Otherwise this asks."""
    if len(given := sheet.having("target")) > 1:
        raise FormatError("Only one column can hold the final marks.")
    if not given:
        cells = book.require(named, option="target") if named else book.find("G3")
        at = book.header.index(cells.name) if cells else None
        if at is None or sheet.columns[at].given:
            free = [at for at in sheet.having("attribute", "ignore") if not sheet.columns[at].given]
            if not free:
                raise FormatError("No column holds the final marks. Give one the role `target`.")
            at = max(free, key=lambda at: (bool(_FINAL.search(book.header[at])), at))
            sheet.doubt(at, "target", 'No column is called "G3". This one may hold the final marks.')
        else:
            sheet.propose(at, "target")
        doubt_twins(sheet, at)
    sheet.settle()
    return book.columns[book.header[sheet.having("target")[0]]]


def notes_on(sheet: Sheet) -> list[str]:
    """What the reader set aside, so that no row is dropped in silence."""
    lines = defaultdict(list)
    for line, reason in sheet.skipped():
        lines[reason].append(str(line))
    notes = list(sheet.notes)
    for reason, rows in lines.items():
        which = ", ".join(rows[:10]) + (f" and {len(rows) - 10:,} more" if rows[10:] else "")
        notes.append(f"{'Rows' if rows[1:] else 'Row'} {which} took no part: {reason}.")
    return notes
