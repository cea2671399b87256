from statistics import mean

import pytest

from app.formats.courses.outline import ItemNames
from app.formats.courses.question_map import SheetRow, read_question_map, write_question_map
from app.formats.courses.suggestions import Wording, suggest
from app.formats.errors import FormatError
from benchmarks.suggestions import read_banks, score

TITLES = {
    "add": "Add fractions",
    "mul": "Multiplication of decimals",
    "area": "Area of a circle",
    "zh": "分数加法",
}


def mapping(data):
    rows, _ = read_question_map(data, names=ItemNames(TITLES.items()))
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
    (found,) = suggest(
        [Wording(text)],
        titles=TITLES,
        examples=[(Wording("A disc has radius 2 cm. Find its size."), ["area"])],
    )
    assert list(found)[:1] == first


def test_a_label_outranks_wording_and_a_confirmed_mapping_teaches():
    asked = [Wording("Multiply 0.2 by 0.3", ["hard", "add-fractions"]), Wording("Solve 3y + 2 = 11")]
    before = suggest(asked, titles=TITLES)
    after = suggest(asked, titles=TITLES, examples=[(Wording("Solve 5x + 14 = 4"), ["zh"])])
    assert [list(found) for found in before + after] == [["add"], [], ["add"], ["zh"]]


@pytest.mark.parametrize(("course", "least"), [("Elementary Algebra", 0.70), ("Introductory Stats", 0.62)])
def test_two_mapped_questions_an_item_give_the_promised_accuracy(course, least):
    titles, questions = read_banks()[course]
    assert mean(score(titles, questions, each=2, seed=seed, part="scoring")[0] for seed in range(2)) >= least
