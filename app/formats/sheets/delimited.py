"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

import chardet

from app.formats import limits
from app.formats.errors import FormatError

_SEPARATORS = "\t;,|"
_SAMPLE_BYTES = 500_000
_SAMPLE_ROWS = 200
# What spreadsheet programs save as, the world over.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "mac-roman"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949", "big5"),
]
_DECLARED_SEPARATOR = re.compile(rb'"?sep=([\t;,|])"?[\t;,| ]*(?=[\r\n])', re.IGNORECASE)
_CODE_FENCE = re.compile(rb"\s*```\w*+(.*)```\s*", re.DOTALL)
_QUOTED_CELL = re.compile(r' *"((?:[^"]|"")*+)" *')


def decode(data: bytes) -> str:
    return _as_utf8(data).decode(errors="replace")


def _as_utf8(data: bytes) -> bytes:
    # Some exports pad cells with NUL, which would pass for UTF-16 or for binary data.
    encoding = chardet.detect(
        data.replace(b"\0", b" "), max_bytes=len(data) + 1, include_encodings=_ENCODINGS
    )["encoding"]
    try:
        return data if encoding in ("ascii", "utf-8") else data.decode(encoding or "utf-8").encode()
    except UnicodeError:
        raise FormatError("The file is neither text nor a spreadsheet. Save it as CSV or XLSX.") from None


def read_delimited(data: bytes) -> Iterator[list[str]]:
    # Bytes take a quarter of the memory that a StringIO would.
    data = _as_utf8(data)
    if fenced := _CODE_FENCE.fullmatch(data):
        data = fenced[1]
    if declared := _DECLARED_SEPARATOR.match(data):
        separator, data = declared[1].decode(), data[declared.end() :]
    else:
        sample = list(_lines(data[:_SAMPLE_BYTES]))
        separator = max(_SEPARATORS, key=lambda candidate: _fit(sample, candidate))

    lines = max(data.count(b"\n"), data.count(b"\r"))
    limits.check_shape(rows=lines, cells=lines + data.count(separator.encode()))
    counts = [line.count(separator) for line in _lines(data) if not line.isspace()]
    # Separators inside quotes count here too, hence the allowance. Rows are checked exactly later.
    limits.check_shape(columns=max(counts, default=0) // 16)

    if separator == "\t" and len(set(itertools.dropwhile(lambda count: not count, counts))) == 1:
        return _unquoted_rows(data)
    return _quoted_rows(data, separator)


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="replace")


def _fit(sample: list[str], separator: str) -> tuple[float, int]:
    """How much the sample looks like a table under this separator, ignoring any title above it."""
    widths: list[int] = []
    try:
        rows = csv.reader(sample, delimiter=separator, skipinitialspace=True)
        for row in itertools.islice(rows, _SAMPLE_ROWS):
            if any(cell.strip() for cell in row):
                widths.append(len(row))
    except csv.Error:
        pass  # An overlong cell ends the sample; the rows before it still tell.
    split = Counter(width for width in widths if width > 1)
    if not split:
        return float("-inf"), separator == ","
    usual = max(split, key=lambda width: (split[width], width))
    table = itertools.dropwhile(lambda width: width < usual, widths)
    score = sum(2 if width == usual else 1 if width > 1 else -1 for width in table)
    # Bars are far more often part of a text than a separator.
    return score if separator != "|" else min(score, 2 * split[usual] - 2.5), usual


def _unquoted_rows(data: bytes) -> Iterator[list[str]]:
    """Tab-separated text with the same cells on every line, where a lone quote is only a character."""
    for line in _lines(data):
        cells = line.rstrip("\n").split("\t")
        if '"' in line:
            cells = [
                match[1].replace('""', '"') if (match := _QUOTED_CELL.fullmatch(cell)) else cell
                for cell in cells
            ]
        yield cells


def _quoted_rows(data: bytes, separator: str) -> Iterator[list[str]]:
    # Without `strict`, one unclosed quote would silently swallow the rows after it.
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True, strict=True)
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
