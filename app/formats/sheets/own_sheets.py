"""What the files that set up a course share: a size limit, and sheets that can be sent back."""

import io
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from defusedcsv import csv

from app.formats.errors import FormatError
from app.formats.limits import MEGABYTE

# These files are read while their sender waits, so their limit is lower than an import's.
MAX_FILE_BYTES = 32 * MEGABYTE

_FORMULA_STARTS = ("'@", "'+", "'-", "'=", "'|", "'%")


def read_file(file: BinaryIO) -> bytes:
    """At most one byte past the limit, which is enough for `check_size` to refuse it."""
    return file.read(MAX_FILE_BYTES + 1)


def check_size(data: bytes) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise FormatError(
            f"A course file, question map or roster may hold at most {MAX_FILE_BYTES // MEGABYTE} MB."
        )


def write_sheet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    # Without the byte order mark, Excel takes the text for the machine's legacy encoding.
    return text.getvalue().encode("utf-8-sig")


def unescaped(cell: str) -> str:
    """A cell without the guard that `write_sheet` puts on text that looks like a formula."""
    return cell[1:].replace("\\|", "|") if cell.startswith(_FORMULA_STARTS) else cell
