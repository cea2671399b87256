"""XLSX, XLS and ODS workbooks, read in a child process whose memory and time are capped.

The spreadsheet library fills in a sheet's whole rectangle and copies a shared text into every cell
that uses it, so a file of a few kilobytes can ask for terabytes. A failed allocation there ends the
process, with no exception to catch.
"""

import contextlib
import datetime
import io
import marshal
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from app.formats import limits
from app.formats.errors import FormatError

_OUT_OF_ROOM = re.compile(rb"memory|limit exceeded", re.IGNORECASE)
_UNREADABLE = "The workbook is damaged or is not a spreadsheet. Save it again as XLSX or CSV."
_TOO_LARGE = (
    "The workbook takes too much memory or time to open. Delete any cells that lie far from the "
    "table, or save the sheet as CSV."
)


def read_workbook(data: bytes, *, size: int) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, as text. `size` is the workbook's size once unpacked."""
    try:
        child = subprocess.run(
            [sys.executable, "-m", __name__, str(size)],
            cwd=Path(__file__).parents[3],  # where this very package is found, installed or not
            input=data,
            capture_output=True,
            timeout=20 + size / limits.MEGABYTE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise FormatError(_TOO_LARGE) from None
    if child.returncode:
        raise FormatError(_TOO_LARGE if _OUT_OF_ROOM.search(child.stderr) else _UNREADABLE)
    reply: str | dict[str, list[list[str]]] = marshal.loads(child.stdout)
    if isinstance(reply, str):
        raise FormatError(reply)
    return reply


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
    sheets = {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.end is not None:
            limits.check_rectangle(rows=sheet.end[0] + 1, columns=sheet.end[1] + 1, size=size)
            rows = sheet.iter_rows(preserve_errors=True)
            sheets[name] = [[sys.intern(_text(cell)) for cell in row] for row in rows]
    return sheets


def _main(size: int) -> None:
    # Windows has no such caps and macOS refuses one; there the process boundary alone protects us.
    with contextlib.suppress(ImportError, ValueError):
        import resource

        memory = min(300 * limits.MEGABYTE + 30 * size, 3000 * limits.MEGABYTE)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        reply = marshal.dumps(_sheets(sys.stdin.buffer.read(), size))
    except FormatError as error:
        reply = marshal.dumps(str(error))
    sys.stdout.buffer.write(reply)


if __name__ == "__main__":
    _main(int(sys.argv[1]))
