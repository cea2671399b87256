import io

import openpyxl
import pytest

from app.formats.errors import FormatError, OptionsNeeded
from app.formats.sheets.choices import Choices
from app.formats.sheets.grid import read_grid
from app.formats.sheets.headings import names_people
from app.formats.sheets.people import find_people
from app.formats.sheets.sheet import Kind, read_sheet
from tests.formats.test_grid import ods

KIND = Kind({"student": "Student", "mark": "Mark"}, names_people)
ROWS = "Ada Quill,1,2\nBo Voss,3,4\n"


def read(data, **choices):
    with read_sheet(data.encode() if isinstance(data, str) else data, KIND, Choices(**choices)) as sheet:
        return sheet


def workbook(tabs, merged=(), formats=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        tab = book.create_sheet(name)
        for row in rows:
            tab.append(row)
        for cells in merged:
            tab.merge_cells(cells)
        for cell, code in formats:
            tab[cell].number_format = code
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Year 8 maths\n\n", ""),
        ("Name:,Ms Voss,Class:,7B\n", "Total,4,6\n"),
        ("Class,7B\nTopic,Fractions\n", "8A average,2,3\nMax,3,4\nMin,1,2\n"),
        ("Student\n\n", "Name,A,B\n"),
        ("```csv\n", "```\n"),
    ],
)
def test_titles_and_totals_are_no_students(above, below):
    sheet = read(f"{above}Name,A,B\n{ROWS}{below}")
    assert sheet.header[:3] == ["Name", "A", "B"]
    assert [row[0] for _, row in sheet.rows] == ["Ada Quill", "Bo Voss"]


@pytest.mark.parametrize("row", ["Out of,5,10", ",/5,/10", "Max,5,10", "Points Possible,5,10"])
def test_the_row_of_maxima(row):
    sheet = read(f"Name,A,B\n{row}\n{ROWS}")
    assert [cell.lstrip("/") for cell in sheet.row_of("maximum")[1:]] == ["5", "10"]
    assert len(sheet.rows) == 2


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (f"Name,A,B\n,5,10\n{ROWS}", {"2": "maximum"}),
        (f"Name,A,B\n{ROWS}Cy Park,3,4\nKeskiarvo,2.33,3.33\n", {"5": "summary"}),
    ],
)
def test_a_row_in_doubt_is_asked_about_and_the_sender_decides(text, doubt):
    with pytest.raises(OptionsNeeded) as asked:
        read(text)
    assert [(need.option, need.suggestion) for need in asked.value.needs] == [("rows", doubt)]
    assert [row["number"] for row in asked.value.layout["rows"] if row["doubted"]] == [int(*doubt)]
    assert len(read(text, rows=dict.fromkeys(doubt, "data")).rows) == len(read(text, rows=doubt).rows) + 1


def test_the_sender_may_name_the_header_and_keep_a_row_that_looks_like_a_total():
    sheet = read(f"Name,Ms Voss,7B\n\nKid,A,B\n{ROWS}Total,1,1\n", rows={3: "heading", 6: "data"})
    assert (sheet.header, len(sheet.rows)) == (["Kid", "A", "B"], 3)


@pytest.mark.parametrize(
    ("columns", "cause"), [({"C": "mark"}, 'no column "C"'), ({"A": "score"}, '"score" is not a role')]
)
def test_a_mistake_in_columns_is_named(columns, cause):
    with pytest.raises(FormatError, match=cause):
        read(f"Name,A,B\n{ROWS}", columns=columns)


def test_a_workbook_is_read_as_it_looks():
    rows = [
        ["Class", "ID", "Fractions", None, "Ratio", None],
        [None, None, "Q1", "Q2", "Q1", "Q2"],
        ["8A", 417, 0.75, 0.125, 3, 0.5],
        [None, 18, 1, 0, 2, 1],
    ]
    formats = [("B3", "00000"), ("B4", "00000"), ("C3", "0%"), ("D3", "0.0%"), ("E3", '0"%"')]
    sheet = read(workbook({"Marks": rows}, ("A1:A2", "B1:B2", "C1:D1", "E1:F1", "A3:A4"), formats))
    assert sheet.header == ["Class", "ID", "Fractions Q1", "Fractions Q2", "Ratio Q1", "Ratio Q2"]
    assert [row for _, row in sheet.rows] == [
        ["8A", "00417", "75%", "12.5%", "3", "0.5"],
        ["8A", "00018", "1", "0", "2", "1"],
    ]


def test_an_ods_file_is_read_as_it_looks():
    cell = (
        '<table:table-cell office:value-type="{}" office:value="{}" {}><text:p>{}</text:p></table:table-cell>'
    )
    first = cell.format("float", 7, 'table:number-rows-spanned="2"', "007")
    marks = cell.format("percentage", 0.75, 'table:number-columns-repeated="2"', "75%")
    rows = f"<table:table-row>{first}{marks}</table:table-row>"
    rows += f"<table:table-row><table:covered-table-cell/>{marks}</table:table-row>"
    assert read_grid(ods(rows)) == [["007", "75%", "75%"]] * 2


def test_several_tabs_are_asked_about_and_can_be_read_as_one():
    tabs = {"8A": [["Name", "A"], ["Ada", 1]], "8B": [["Title"], ["B", "name", "A"], [2, "Bo", 3]]}
    with pytest.raises(OptionsNeeded, match=r"8A or 8B or \*"):
        read(workbook(tabs))
    sheet = read(workbook(tabs), sheet="*")
    assert sheet.rows == [(2, ["Ada", "1", "", "8A"]), (5, ["Bo", "3", "2", "8B"])]


def test_a_remembered_layout_serves_a_sheet_with_the_same_frame_only():
    memories = [read(f"Kid,A,B\n{ROWS}", columns={"Kid": "student", "A": "ignore"}).to_remember()]
    for header, given in (("Kid,A,C", ["Kid", "A"]), ("Name,A,B", [])):
        with read_sheet(f"{header}\n{ROWS}".encode(), KIND, memories=memories) as sheet:
            assert [column.name for column in sheet.columns if column.given] == given


@pytest.mark.parametrize(
    ("text", "ids", "names"),
    [
        ("Name,Surname,Email\nAda,Quill,a@x.org", [2], [0, 1]),
        ("Name,Vorname\nQuill,Ada", [], [1, 0]),
        ("Name,Surname\nAda Quill,Quill", [], [0]),
        ('Student,ID\n"Quill, Ada",4', [1], [0]),
        ("Name,Posta,Parent\nAda,a@x.org,p@x.org", [1], [0]),
    ],
)
def test_the_columns_that_name_people(text, ids, names):
    assert find_people(read(text))[:2] == (ids, names)


def test_a_file_is_read_in_place_and_left_open():
    with read_sheet(file := io.BytesIO(f"Name,A,B\n{ROWS * 500}".encode()), KIND, first_cells=300) as sheet:
        assert len(sheet.rows) == 99
    assert not file.closed
