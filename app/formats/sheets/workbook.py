"""XLSX, XLS and ODS workbooks, read in a child process whose memory and time are capped.

The spreadsheet library fills in a sheet's whole rectangle and copies a shared text into every cell
that uses it, so a file of a few kilobytes can ask for terabytes. A failed allocation there ends the
process, with no exception to catch.
"""

import datetime
import io
import re
import sys
from functools import partial
from typing import Any

from app.formats import limits
from app.formats.child import ChildDied, call_in_child
from app.formats.errors import FormatError
from app.formats.sheets.looks import is_ods, show_as_formatted

_OUT_OF_ROOM = re.compile(r"memory|limit exceeded", re.IGNORECASE)
_UNREADABLE = "The workbook is damaged or is not a spreadsheet. Save it again as XLSX or CSV."
_TOO_LARGE = (
    "The workbook takes too much memory or time to open. Delete any cells that lie far from the "
    "table, or save the sheet as CSV."
)


def read_workbook(data: bytes, *, size: int) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, as text. `size` is the workbook's size once unpacked."""
    memory = min(300 * limits.MEGABYTE + 30 * size, 3000 * limits.MEGABYTE)
    try:
        return call_in_child(partial(_sheets, data, size), seconds=20 + size / limits.MEGABYTE, memory=memory)
    except ChildDied as death:
        raise FormatError(_TOO_LARGE if _OUT_OF_ROOM.search(str(death)) else _UNREADABLE) from None


def _text(value: Any) -> str:
    if isinstance(value, str):
        if len(value) > limits.MAX_CELL_CHARACTERS:
            raise FormatError(f"A cell has more than {limits.MAX_CELL_CHARACTERS:,} characters.")
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Fifteen digits are what a spreadsheet shows; the rest is rounding noise.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, int | datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    return str(value.value)  # an error such as #DIV/0!


def _sheets(data: bytes, size: int) -> dict[str, list[list[str]]]:
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    except calamine.PasswordError:
        raise FormatError("The workbook has a password. Save a copy without it.") from None
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == calamine.SheetVisibleEnum.Visible
        and sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    if len(names) > limits.MAX_SHEETS:
        raise FormatError(f"The workbook has more than {limits.MAX_SHEETS} sheets.")
    sheets, merges = {}, []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods(data))
        if sheet.end is not None:
            limits.check_rectangle(rows=sheet.end[0] + 1, columns=sheet.end[1] + 1, size=size)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            sheets[name] = [[sys.intern(_text(cell)) for cell in row] for row in rows]
            ranges = () if is_ods(data) else sheet.merged_cell_ranges
            merges += [(name, column, first, last) for (first, column), (last, _) in ranges]
    # openpyxl would import numpy, whose threads need more memory than this process may have.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    show_as_formatted(data, sheets, merges)
    return sheets
