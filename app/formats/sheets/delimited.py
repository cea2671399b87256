"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import io
import itertools
import re
import threading
from collections.abc import Iterator
from typing import BinaryIO, TextIO

import chardet

from app.formats import limits
from app.formats.errors import FormatError

_SAMPLE_BYTES = 16 * limits.MEGABYTE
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
    return data.decode(_encoding(data), errors="replace")


def _encoding(start: bytes) -> str:
    encoding = chardet.detect(start, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise FormatError("The file is neither text nor a spreadsheet. Save it as CSV or XLSX.")
    return "utf-8" if encoding == "ascii" else encoding


def read_delimited(file: BinaryIO, first_rows: int | None = None) -> Iterator[list[str]]:
    """The rows, read as they are needed. With `first_rows`, only that many are checked against the limits."""
    encoding = _encoding(file.read(_SAMPLE_BYTES + 4))
    file.seek(0)
    lines = io.TextIOWrapper(file, encoding=encoding)
    try:
        yield from _rows(lines, first_rows)
    except UnicodeError:
        raise FormatError("The file mixes text encodings. Save it as XLSX, or as CSV in UTF-8.") from None
    finally:
        if not file.closed:
            lines.detach()  # or the wrapper would close the caller's file


def _rows(lines: TextIO, first_rows: int | None) -> Iterator[list[str]]:
    import clevercsv

    sample = lines.read(_SAMPLE_CHARACTERS).translate(_NO_QUOTES)
    with _DETECTING:
        dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|")
    separator = (dialect and dialect.delimiter) or ","
    lines.seek(0)
    top = itertools.islice(lines, first_rows or limits.MAX_ROWS + 1)
    counts = [-1 if line == "\n" else line.count(separator) for line in top]
    # Separators inside quotes count here too, hence the allowance. Rows are checked exactly later.
    limits.check_shape(
        rows=len(counts), cells=len(counts) + sum(counts), columns=max(counts, default=0) // 16
    )
    lines.seek(0)
    if separator == "\t" and len(set(itertools.dropwhile(lambda count: count < 1, counts)) - {-1}) == 1:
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
