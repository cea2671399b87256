import pytest

from app.formats.courses.outline import ItemNames
from app.formats.courses.question_map import SheetRow, read_question_map, write_question_map
from app.formats.courses.suggestions import suggest
from app.formats.errors import FormatError
from app.formats.sheets.grid import read_grid

TITLES = {
    "add": "Add fractions",
    "mul": "Multiplication of decimals",
    "area": "Area of a circle",
    "zh": "分数加法",
}


def mapping(data):
    rows = read_question_map(read_grid(data), names=ItemNames(TITLES.items()))
    return {row.question: row.items for row in rows}


def test_blank_leaves_none_clears_and_titles_serve_as_ids():
    sheet = b"Quiz 1\nQuestion,Skills\nq1,add; area of a circle\nq2,\nq3,none\nq4,add\nq4,MUL\nq5,add,mul\n"
    both = ("add", "mul")
    assert mapping(sheet) == {"q1": ("add", "area"), "q2": None, "q3": (), "q4": both, "q5": both}


def test_a_suggestion_is_not_a_mapping():
    sheet = write_question_map(
        [SheetRow("=a|b", 'Two\nlines, "quoted"', (), ("add",)), SheetRow("q", "", ("mul",))]
    )
    assert mapping(sheet) == {"=a|b": None, "q": ("mul",)}


def test_an_unknown_item_is_refused_with_its_row():
    with pytest.raises(FormatError, match=r'Row 3 names "aera".*"area"'):
        mapping(b"question,items\nq1,add\nq2,aera\n")


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("What do you get by adding the fractions 1/2 and 1/3?", ["add"]),
        ("Multiply 0.2 by 0.3", ["mul"]),
        ("A pizza has a radius of 9 cm. How much is there?", ["area"]),
        ("计算分数", ["zh"]),
        ("Who wrote the play?", []),
        ("", []),
    ],
)
def test_suggestions(text, first):
    (found,) = suggest([text], titles=TITLES, examples={"area": ["A disc has radius 2 cm. Find its size."]})
    assert list(found)[:1] == first
