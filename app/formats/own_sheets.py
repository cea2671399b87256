"""Sheets that we hand out for a teacher to fill in and send back."""

import io
from collections.abc import Iterable, Sequence

from defusedcsv import csv

_FORMULA_STARTS = ("'@", "'+", "'-", "'=", "'|", "'%")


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
