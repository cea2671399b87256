import csv
import io
import json
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from app.formats.errors import FormatError
from app.formats.results import Options, read_results
from app.formats.sheets.grid import read_grid

SAMPLES = Path(__file__).parents[2] / "samples"
READABLE = [
    *("moodle-grades-en", "moodle-grades-de", "moodle-grades-older", "google-forms-download"),
    *("canvas-classic", "canvas-classic-semicolon", "canvas-new-quizzes", "datashop-student-step"),
]


def sample(name):
    expected = json.loads((SAMPLES / f"{name}.expected.json").read_text(encoding="utf-8"))
    return (SAMPLES / expected["file"]).read_bytes(), expected


def as_csv(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(rows):
    book = openpyxl.Workbook()
    book.active.append(["Marked by Ms Voss"])
    sheet = book.create_sheet("Results")
    for row in rows:
        sheet.append(["", *row])
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_zip(rows):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Quiz.csv", as_csv(rows))
        archive.writestr("__MACOSX/._Quiz.csv", b"\0\5\x16\7")
    return file.getvalue()


SAVINGS = {
    "semicolons": lambda rows: as_csv(rows, "utf-8-sig", delimiter=";"),
    "tabs in UTF-16": lambda rows: as_csv(rows, "utf-16", delimiter="\t"),
    "Windows": lambda rows: as_csv(rows, "cp1252", quoting=csv.QUOTE_ALL),
    "a title": lambda rows: as_csv([["Fractions, week 3"], ["Name", "Ms Voss"], [], *rows], delimiter=";"),
    "empty rows": lambda rows: as_csv([line for row in rows for line in (row, [], [""] * len(row))]),
    "pasted twice": lambda rows: as_csv([*rows[:2], rows[0], *rows[2:]]),
    "workbook": as_xlsx,
    "zip": as_zip,
}


@pytest.mark.parametrize("name", READABLE)
def test_a_sample_gives_its_expected_records(name):
    data, expected = sample(name)
    results = read_results(data, Options(quiz="week-3", **expected["options"]))
    assert results.format == expected["format"]
    assert [(a.student, a.question, a.score, a.at) for a in results.answers] == [
        (
            record["student"],
            f"week-3/{record['question']}",
            pytest.approx(record["score"], abs=1e-6),
            datetime.fromisoformat(record["time"]),
        )
        for record in expected["records"]
    ]
    assert bool(results.skipped) == bool(expected["skipped"])
    assert results.question_items == {
        f"week-3/{question}": items for question, items in expected.get("question_items", {}).items()
    }


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", READABLE)
def test_a_sample_saved_another_way_gives_the_same_answers(name, saving):
    data, expected = sample(name)
    options = Options(quiz="week-3", **expected["options"])
    again = read_results(SAVINGS[saving](read_grid(data)), options)
    assert [a[1:] for a in again.answers] == [a[1:] for a in read_results(data, options).answers]


@pytest.mark.parametrize("name", READABLE)
def test_headers_in_capitals_give_the_same_marks(name):
    data, expected = sample(name)
    options = Options(quiz="week-3", **expected["options"])
    header, *rows = read_grid(data)
    again = read_results(as_csv([[title.upper() for title in header], *rows]), options)
    assert [(a.student, a.score, a.at) for a in again.answers] == [
        (a.student, a.score, a.at) for a in read_results(data, options).answers
    ]


@pytest.mark.parametrize(
    ("name", "advice"),
    [("moodle-responses", "Results > Grades"), ("google-forms-sheet", "Download responses")],
)
def test_a_sample_without_marks_names_the_export_to_take(name, advice):
    with pytest.raises(FormatError, match=advice):
        read_results(sample(name)[0])


def test_a_workbook_with_two_sheets_of_results_asks_which():
    book = openpyxl.Workbook()
    for title, score in (("7a", 1), ("7b", 0)):
        sheet = book.create_sheet(title)
        sheet.append(["Student", "Question", "Score"])
        sheet.append(["ada", "q1", score])
    book.save(file := io.BytesIO())
    with pytest.raises(FormatError, match="Set `sheet` to 7a or 7b"):
        read_results(file.getvalue())
    assert read_results(file.getvalue(), Options(sheet="7b")).answers[0].score == 0
