"""What a workbook shows but does not store in its cells: percent signs, leading zeros and merged cells.

The fast library gives values only, so each kind of workbook is opened once more for its formats.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

Tabs = dict[str, list[list[str]]]
Format = tuple[str, int, int, str]  # tab, row, column, number format
Merge = tuple[str, int, int, int]  # tab, column, first row, last row

_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]')
_XLSX_FORMATS = re.compile(rb'<(\w+:)?xf [^>]*numFmtId="(9|10)"|formatCode="(00+"|[^"]*%)')
_XLSX_CELL_STYLES = re.compile(rb"<(\w+:)?cellStyleXfs.*?cellStyleXfs>", re.DOTALL)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


def is_ods(data: bytes) -> bool:
    return data.startswith(b"PK") and "content.xml" in zipfile.ZipFile(io.BytesIO(data)).namelist()


def show_as_formatted(data: bytes, tabs: Tabs, merges: list[Merge]) -> None:
    """Rewrite 0.75 as 75% and 417 as 00417 where they look so, and repeat a merged cell down its rows."""
    if not data.startswith(b"PK"):
        formats = _xls(data, tabs)
    elif is_ods(data):
        formats = _ods(zipfile.ZipFile(io.BytesIO(data)).read("content.xml"), tabs, merges)
    else:
        formats = _xlsx(data, tabs)
    for tab, row, column, code in formats:
        cells = tabs[tab][row] if row < len(tabs[tab]) else []
        if column < len(cells) and cells[column]:
            cells[column] = _shown(cells[column], code)
    for tab, column, first, last in merges:
        rows = tabs[tab][first : last + 1]
        for cells in rows if rows and column < len(rows[0]) else ():
            cells[column] = rows[0][column]


def _shown(text: str, code: str) -> str:
    if "%" in code and "%" in _LITERALS.sub("", code) and re.fullmatch(r"-?[\d.]+(e-?\d+)?", text):
        return f"{100 * float(text):.13g}%"
    return text.zfill(len(code)) if code and not code.strip("0") and text.isdigit() else text


def _xlsx(data: bytes, tabs: Tabs) -> Iterator[Format]:
    parts = zipfile.ZipFile(io.BytesIO(data))
    # openpyxl is ten times slower, and most workbooks have no format that matters.
    styles = parts.read("xl/styles.xml") if "xl/styles.xml" in parts.namelist() else b""
    if not _XLSX_FORMATS.search(_XLSX_CELL_STYLES.sub(b"", styles)):
        return
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for tab in tabs:
        sheet: Any = book[tab]
        sheet.reset_dimensions()  # some programs state them wrongly
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            if cell.data_type == "n" and cell.value is not None:
                yield tab, cell.row - 1, cell.column - 1, cell.number_format


def _xls(data: bytes, tabs: Tabs) -> Iterator[Format]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    for tab in tabs:
        for row, cells in enumerate(book.sheet_by_name(tab).get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_NUMBER:
                    yield tab, row, column, codes[cell.xf_index]


def _ods(content: bytes, tabs: Tabs, merges: list[Merge]) -> Iterator[Format]:
    """An ODS cell holds its text as shown, and may stand for a run of equal cells. Adds to `merges`."""
    from defusedxml.ElementTree import iterparse

    tab, row = "", 0
    for event, element in iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            tab, row = element.get(f"{_TABLE}name"), 0
        elif event == "end" and element.tag == f"{_TABLE}table-row" and tab in tabs:
            height, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in element:
                width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                kind, text = cell.get(f"{_OFFICE}value-type"), "".join(cell.itertext()).strip()
                if kind == "percentage" or (kind == "float" and re.fullmatch(r"0\d+", text)):
                    code = "%" if kind == "percentage" else "0" * len(text)
                    yield from ((tab, row + r, column + c, code) for r in range(height) for c in range(width))
                if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    merges.append((tab, column, row, row + span - 1))
                column += width
            row += height
            element.clear()
