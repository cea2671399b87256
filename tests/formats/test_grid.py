import csv
import datetime
import io
import random
import zipfile

import openpyxl
import pytest

from app.formats import limits
from app.formats.errors import FormatError
from app.formats.sheets.grid import (
    data_rows,
    parse_number,
    read_grid,
)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def xlsx(cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Marks">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def ods_row(text, *, rows=1, columns=1):
    return (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell office:value-type="string" '
        f'table:number-columns-repeated="{columns}"><text:p>{text}</text:p></table:table-cell></table:table-row>'
    )


@pytest.mark.parametrize("separator", ",;\t")
def test_whatever_the_csv_module_writes_is_read_back(separator):
    rng = random.Random(2)
    cells = ["1,5", "a;b", 'say "x"', "two\nlines", "Zoë", "0417", "a|b", "x", "7", "", '"']
    for _ in range(200):
        width = rng.randint(2, 6)
        rows = [[f"c{n}" for n in range(width)]]
        rows += [["id", *rng.choices(cells, k=width - 1)] for _ in range(rng.randint(1, 6))]
        csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
        assert read_grid(text.getvalue().encode()) == rows


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Niño", "cp1252"), ("João Conceição", "cp1252"), ("Иван Петров", "cp1251"), ("Zoë", "utf-16")],
)
def test_names_survive_their_encoding(name, encoding):
    assert read_grid(f"student,question,score\n{name},q1,1\n".encode(encoding))[1][0] == name


def test_rows_keep_the_numbers_that_a_spreadsheet_shows():
    grid = read_grid(b"sep=;\nWeek 3\n\n E-Mail ;Score\n\na@b.org;0,5\n;\n")
    assert list(data_rows(grid, 3)) == [(6, ["a@b.org", "0,5"])]


def test_workbook_cells_become_text():
    cells = {"B2": 417, "C2": 0.1 + 0.2, "D2": datetime.datetime(2026, 3, 2, 9, 14), "E2": "#DIV/0!"}
    assert read_grid(xlsx(cells)) == [[""] * 4, ["417", "0.3", "2026-03-02 09:14:00", "#DIV/0!"]]
    assert read_grid(ods(ods_row("x", rows=2, columns=2))) == [["x", "x"], ["x", "x"]]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(("1,5", 1.5), ("'-0.50", -0.5), ("1.250,5", 1250.5), ("1,250.5", 1250.5), ("2 000", 2000)),
        *(("0,125", 0.125), ("１", 1), ("nan", None), ("1e999", None), ("1_0", None), ("", None)),
    ],
)
def test_numbers(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b" \n,,\n", "empty"),
        (lambda: b"%PDF-1.7", "a PDF"),
        (lambda: b'a,b\n1,"2\n3,4\n', "Line 2 has a quotation mark"),
        (lambda: b"a," * 20_000, "16,384 columns"),
        (lambda: b"a\n" * (limits.MAX_ROWS + 1), "3,000,000 rows"),
        (lambda: b"a," * 10_000 + b"\na" * 1_000, "nearly all empty"),
        (lambda: b"a,b\n1," + b"x" * 200_000, "131,072 characters"),
        (lambda: zipped({"a.csv": b"0" * 30_000_000}), "200 times its size"),
        (lambda: zipped({"a.csv": "a,b", "b.csv": "a,b"}), "2 files"),
        (lambda: zipped({"a.zip": zipped({"a.csv": "a,b"})}), "another zip"),
        (lambda: zipped({"a.csv": "a,b"}, zipfile.ZIP_BZIP2), "unusual"),
        (lambda: xlsx({"A1": 1})[:-30], "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (lambda: xlsx({"A1": 1, "XFD1048576": 1}), "far from the table"),
        (lambda: xlsx({"A1": 1, "BZ1000000": 1}), "far from the table"),
        (lambda: ods(ods_row("x" * 1000, rows=1_000_000, columns=50)), "too much memory"),
    ],
)
def test_a_refusal_names_its_cause(make, cause):
    with pytest.raises(FormatError, match=cause):
        read_grid(make())
