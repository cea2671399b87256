"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import io
import itertools
import re
import threading
from collections.abc import Iterator

import chardet

from app.formats import limits
from app.formats.errors import FormatError

_SAMPLE_CHARACTERS = 10_000
# clevercsv refuses NUL, and gives no answer when it cannot choose among these as quote characters.
_NO_QUOTES = str.maketrans("", "", "\0'~`\\")
_DETECTING = threading.Lock()  # clevercsv sets its limit on cell size for the whole process
# What spreadsheet programs save as, the world over.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "mac-roman"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949", "big5"),
]
_QUOTED_CELL = re.compile(r' *"((?:[^"]|"")*+)" *')


def decode(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise FormatError("The file is neither text nor a spreadsheet. Save it as CSV or XLSX.")
    return data.decode(encoding, errors="replace")


def read_delimited(data: bytes) -> Iterator[list[str]]:
    import clevercsv

    text = decode(data)
    with _DETECTING:
        dialect = clevercsv.Detector().detect(text[:_SAMPLE_CHARACTERS].translate(_NO_QUOTES), ",;\t|")
    separator = (dialect and dialect.delimiter) or ","
    breaks = max(text.count("\n"), text.count("\r"))
    limits.check_shape(rows=breaks, cells=breaks + text.count(separator))
    # Bytes take a quarter of the memory that a StringIO would.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")
    counts = [line.count(separator) for line in lines if not line.isspace()]
    # Separators inside quotes count here too, hence the allowance. Rows are checked exactly later.
    limits.check_shape(columns=max(counts, default=0) // 16)
    lines.seek(0)
    if separator == "\t" and len(set(itertools.dropwhile(lambda count: not count, counts))) == 1:
        # With the same cells on every line, as from DataShop, a lone quote is only a character.
        return (_unquoted(line.rstrip("\n")) for line in lines)
    return _quoted_rows(lines, separator)


def _unquoted(line: str) -> list[str]:
    cells = line.split("\t")
    if '"' not in line:
        return cells
    return [match[1].replace('""', '"') if (match := _QUOTED_CELL.fullmatch(c)) else c for c in cells]


def _quoted_rows(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    # Without `strict`, one unclosed quote would silently swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 0
    try:
        for row in reader:
            yield row
            line = reader.line_num
    except csv.Error:
        raise FormatError(
            f"Line {line + 1} has a quotation mark that is not closed at the end of its cell, or a "
            f"cell of more than {limits.MAX_CELL_CHARACTERS:,} characters."
        ) from None
