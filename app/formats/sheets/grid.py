"""Any spreadsheet as rows of text, and the helpers that readers of such rows share.

A grid is rectangular. Its cells are trimmed and in Unicode's composed form. Empty rows stay, so that
`grid[i]` is the row that a spreadsheet program numbers `i + 1`; `data_rows` leaves them out.
"""

import io
import itertools
import math
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import BinaryIO

from app.formats import limits
from app.formats.errors import FormatError
from app.formats.sheets.delimited import read_delimited
from app.formats.sheets.workbook import read_workbook

Grid = list[list[str]]
Source = bytes | BinaryIO
ColumnChoice = Callable[[Grid], Sequence[int] | None]

HEADER_SEARCH_ROWS = 30

_LONGEST_NAME = 1_000
_ZIP = b"PK\x03\x04"
_XLS = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_OTHER_KINDS = {
    "a PDF": rb"%PDF",
    "a picture": rb"\x89PNG|\xff\xd8\xff",
    "packed with gzip": rb"\x1f\x8b",
    "JSON": rb'(\[\s*)?\{\s*"',
    "a web page": rb"(?i)\s*<(!doctype|html)",
}
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufeff]")
_FENCE = re.compile(r"```\w*\s*")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GROUPED_NUMBER = re.compile(r"[+-]?\d{1,3}([., '])\d{3}(\1\d{3})*((?!\1)[.,]\d+|(?<![.,]\d{3}))")


def read_grid(data: bytes) -> Grid:
    """The table in a CSV, XLSX, XLS or ODS file, or in a zip of one. Of several sheets, the fullest."""
    sheets = list(read_sheets(data).values())
    if len(sheets) == 1:
        return sheets[0]
    return max(sheets, key=lambda grid: sum(len(row) - row.count("") for row in grid))


def read_sheets(
    source: Source, *, keep: ColumnChoice | None = None, first_cells: int | None = None
) -> dict[str, Grid]:
    """Every visible tab that holds something, by name. Text is one tab, without a name.

    `keep` sees each tab's first rows, and may name the only columns worth their memory. With
    `first_cells`, reading stops after the row that holds so many.
    """
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    grids = {
        name: _tidy(_narrowed(rows, keep) if keep else rows, size=size, first_cells=first_cells)
        for name, rows, size in _open(file, first_cells)
    }
    grids = {name: grid for name, grid in grids.items() if grid}
    if not grids:
        raise FormatError("The file is empty.")
    return grids


def header_key(text: str) -> str:
    """A column name without its case, accents, spaces and punctuation: "E-mail " gives "email"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def find_column(header: Sequence[str], *names: str) -> int | None:
    """The position of the first of `names` that the header has, compared by `header_key`."""
    keys = [header_key(cell) if len(cell) <= _LONGEST_NAME else None for cell in header]
    return next((keys.index(key) for key in map(header_key, names) if key in keys), None)


def data_rows(grid: Grid, header: int) -> Iterator[tuple[int, list[str]]]:
    """The rows below index `header` that hold something, each with its number as a user counts."""
    for index in range(header + 1, len(grid)):
        if any(grid[index]):
            yield index + 1, grid[index]


def parse_number(text: str) -> float | None:
    """A finite number with a decimal point or comma, else None.

    A lone comma is always decimal: marks reach three decimals far more often than a thousand.
    """
    text = unicodedata.normalize("NFKC", text).strip().removeprefix("'")
    if len(text) > 40:
        return None
    text = text.replace("\u2212", "-").replace("\u066b", ".")
    if grouped := _GROUPED_NUMBER.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def _open(
    file: BinaryIO, first_cells: int | None, *, packed: bool = False
) -> Iterator[tuple[str, Iterable[list[str]], int]]:
    size = file.seek(0, io.SEEK_END)
    limits.check_bytes(size)
    file.seek(0)
    start = file.read(100)
    file.seek(0)
    for kind, signature in _OTHER_KINDS.items():
        if re.match(signature, start):
            raise FormatError(f"The file is {kind}, not a spreadsheet. Save the table as CSV or XLSX.")
    if not start.startswith((_ZIP, _XLS)):
        yield "", read_delimited(file, first_cells), size
        return
    data = file.read()
    size, member = _unzip(data) if start.startswith(_ZIP) else (size, None)
    if member is None:
        yield from ((name, rows, size) for name, rows in read_workbook(data, size=size).items())
    elif packed:
        raise FormatError("The zip holds another zip. Unpack it first.")
    else:
        yield from _open(io.BytesIO(member), first_cells, packed=True)


def _unzip(data: bytes) -> tuple[int, bytes | None]:
    """The unpacked size, and the one file inside unless the zip is itself a workbook."""
    if data.count(b"PK\x01\x02") > 10_000:
        raise FormatError("The zip holds more than 10,000 files. Unpack it and send one.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
            limits.check_bytes(size)
            if size > max(10 * limits.MEGABYTE, limits.MAX_PACKING_RATIO * len(data)):
                raise FormatError(
                    f"The file unpacks to more than {limits.MAX_PACKING_RATIO} times its size, which "
                    "no real sheet does. Send the table as plain CSV."
                )
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                return size, None
            entries = [
                entry
                for entry in archive.infolist()
                if entry.file_size and not PurePosixPath(entry.filename).name.startswith(".")
            ]
            if len(entries) != 1:
                raise FormatError(f"The zip holds {len(entries)} files. Unpack it and send one.")
            # Only these two methods let zipfile stop at the size that the entry declares.
            if entries[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise FormatError("The zip is packed in an unusual way. Unpack it first.")
            with archive.open(entries[0]) as file:
                return size, file.read(entries[0].file_size)
    except FormatError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError):
        raise FormatError("The file is damaged or has a password. Download or save it again.") from None


def _narrowed(rows: Iterable[list[str]], keep: ColumnChoice) -> Iterable[list[str]]:
    rows = iter(rows)
    top = list(itertools.islice(rows, HEADER_SEARCH_ROWS))
    limits.check_shape(columns=max(map(len, top), default=0))
    columns = keep(top)
    rows = itertools.chain(top, rows)
    return rows if columns is None else ([row[c] for c in columns if c < len(row)] for row in rows)


class _CleanCells(dict[str, str]):
    """Cleans each distinct text once. Equal cells then share one string, which saves most memory."""

    def __missing__(self, raw: str) -> str:
        if len(raw) > limits.MAX_CELL_CHARACTERS:
            raise FormatError(f"A cell has more than {limits.MAX_CELL_CHARACTERS:,} characters.")
        text = raw
        if not (text.isascii() and text.isprintable()):
            text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text).replace("\xa0", " "))
        if len(self) > 100_000:
            self.clear()
        # A table that was pasted from a chat or a wiki comes between code fences.
        self[raw] = text = "" if text.startswith("```") and _FENCE.fullmatch(text) else text.strip()
        return text


def _tidy(rows: Iterable[list[str]], *, size: int, first_cells: int | None) -> Grid:
    clean = _CleanCells().__getitem__
    grid: Grid = []
    width = 0
    for row in rows:
        if len(row) > width:
            width = len(row)
            limits.check_shape(columns=width)
        grid.append(list(map(clean, row)))
        if first_cells and len(grid) * width >= first_cells and len(grid) > 2 * HEADER_SEARCH_ROWS:
            break
    while grid and not any(grid[-1]):
        grid.pop()
    if not grid:
        return grid
    limits.check_rectangle(rows=len(grid), columns=width, size=size)
    for row in grid:
        if len(row) < width:
            row.extend([""] * (width - len(row)))
    first = next(column for column in range(width) if any(row[column] for row in grid))
    last = next(column for column in reversed(range(width)) if any(row[column] for row in grid))
    if (first, last) != (0, width - 1):
        for row in grid:
            del row[last + 1 :], row[:first]
    return grid
