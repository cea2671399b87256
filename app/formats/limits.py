"""How large a spreadsheet may be. Two million answers fit in every supported layout."""

from app.formats.errors import FormatError

MEGABYTE = 2**20

MAX_BYTES = 512 * MEGABYTE  # also once unpacked
MAX_ROWS = 3_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 60_000_000
MAX_CELL_CHARACTERS = 131_072  # the csv module's own limit
MAX_SHEETS = 100

# Real sheets pack to between a fifth and a fiftieth of their size.
MAX_PACKING_RATIO = 200
# A few stray cells far from the rest would otherwise cost as much as a full sheet.
MAX_CELLS_PER_BYTE = 4
ALWAYS_ALLOWED_CELLS = 4_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise FormatError(f"The file holds more than {MAX_BYTES // MEGABYTE} MB. Split it into parts.")


def check_shape(*, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for count, limit, name in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise FormatError(f"The file has more than {limit:,} {name}. Split it into parts.")


def check_rectangle(*, rows: int, columns: int, size: int) -> None:
    """Refuse a sheet, stored in `size` bytes, before its empty cells are filled in."""
    check_shape(rows=rows, columns=columns, cells=rows * columns)
    if rows * columns > max(ALWAYS_ALLOWED_CELLS, MAX_CELLS_PER_BYTE * size):
        raise FormatError(
            f"The sheet spans {rows:,} rows and {columns:,} columns, nearly all empty. "
            "Delete the cells that lie far from the table."
        )
