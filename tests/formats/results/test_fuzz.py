"""Damaged files give sound results or a FormatError, and most light damage leaves a file readable."""

import contextlib
import csv
import io
import random
import zipfile
from pathlib import Path

import pytest

from app.formats.errors import FormatError
from app.formats.results import CourseNames, Options, read_question_texts, read_results
from app.formats.sheets.grid import read_grid

SAMPLES = Path(__file__).parents[2] / "samples"
FILES = {
    path.name: path.read_bytes()
    for pattern in ("moodle-[gr]*.csv", "canvas-[cn]*.csv", "google*.csv", "datashop*.txt")
    for path in sorted(SAMPLES.glob(pattern))
} | {
    "long": b"user,quiz,question,item,score,max,date,time\nada,w,q1,a,1,2,17/03/2026,9:14\nbo,,q2,,3/4\n"
    b"cy,w,q1,a,2,2,18/03/2026,9:15\ndi,w,q1,a,0,2,18/03/2026,9:16\n",
    "wide": b"Name,Email,Date,q1 /2,a,Total\nOut of,,,2,4,6\nAda,a@b.org,2 Mar 2026,1,75%,4\nMean,,,1,3,4\n",
}
WITHOUT_MARKS = {"moodle-responses.csv", "google-forms-sheet.csv"}
CELLS = [
    *("", "-", ".", "..", "0", "-1", "1e308", "1e-320", "nan", "1/0", "0/0", "%", "²", "٣", "=1+1", '"'),
    *("\0", "\u202e", "9" * 5000, "x" * 600, "/ " * 2000, "[" * 2000, "a@" * 2000, "1 " * 2000, "~~"),
    *("0001-01-01T00:00+14:00", "2026-03-02 99:99", "1/2/3", "2026-03-02 9:14 GMT+99", "5 listopada 2026"),
    *(
        "Q. 1 /0",
        "Grade/1",
        "7: x",
        "ItemID",
        "EarnedPoints",
        "x [Score]",
        "KC (x)",
        "Student",
        "Max",
        "Total",
    ),
]
OPTIONS = [
    Options(),
    Options(quiz="w", timezone="Europe/London", max_points=4, date_order="dmy"),
    Options(quiz="w", timezone="+14", student_column="name+id", date="2/3/26", random_questions="1"),
]


def damage_cells(data, rng):
    rows = read_grid(data)
    for _ in range(rng.randint(1, 4)):
        row, column = rng.choice(rows), rng.randrange(len(rows[0]))
        match rng.randrange(6):
            case 0 if len(row) > 1:
                for each in rows:
                    del each[column]
            case 1:
                for each in rows:
                    each.insert(rng.randrange(2) * len(each), each[column])
            case 2:
                rows.insert(rng.randrange(len(rows)), list(row))
            case _:
                row[column] = rng.choice(CELLS)
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def damage_bytes(data, rng):
    start = rng.randrange(len(data))
    size = rng.choice([1, 1, 2, 4, 50])
    return data[:start] + rng.randbytes(rng.choice([0, size])) + data[start + size :]


def check(data, options):
    """The answers, or none if the file is refused."""
    with contextlib.suppress(FormatError):
        read_question_texts(data)
    with contextlib.suppress(FormatError):
        answers = read_results(data, options, CourseNames({"a": "A"}, {"q1"})).answers
        assert len({(a.student, a.question, a.item, a.attempt) for a in answers}) == len(answers)
        for answer in answers:
            assert 0 <= answer.score <= 1
            assert answer.at is None or 1970 <= answer.at.year <= 2100
            for name in (answer.student, answer.question or answer.item):
                assert 1 <= len(name) <= 512
                assert name not in (".", "..")
                assert min(name) >= " "
        return {(a.student, a.question, a.item, a.score) for a in answers}
    return set()


@pytest.mark.parametrize("name", FILES)
def test_damaged_text(name, rounds=30):
    rng = random.Random(name)
    whole = check(FILES[name], OPTIONS[1])
    assert bool(whole) != (name in WITHOUT_MARKS)
    kept = []
    for _ in range(rounds):
        damaged = rng.choice([damage_cells, damage_cells, damage_bytes])(FILES[name], rng)
        check(damaged, rng.choice(OPTIONS))
        kept.append(len(whole & check(damaged, OPTIONS[1])))
    assert sum(kept) >= 0.3 * rounds * len(whole)


def test_damaged_zips(rounds=200):
    rng = random.Random(3)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.csv"), FILES["long"], zipfile.ZIP_DEFLATED)
    whole = check(FILES["long"], OPTIONS[1])
    read = [check(damage_bytes(file.getvalue(), rng), OPTIONS[1]) for _ in range(rounds)]
    # A zip has a checksum, so damage either misses the table or is noticed.
    assert whole in read
    assert all(answers in (whole, set()) for answers in read)
    assert whole


def test_damaged_workbooks(rounds=10):
    rng = random.Random(4)
    with zipfile.ZipFile(SAMPLES / "moodle-grades-older.xlsx") as original:
        parts = {name: original.read(name) for name in original.namelist()}
    read = []
    for turn in range(rounds):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, data in parts.items():
                archive.writestr(name, damage_bytes(data, rng) if turn and "sheet1" in name else data)
        read.append(check(file.getvalue(), OPTIONS[1]))
    assert read[0]
    assert any(answers & read[0] for answers in read[1:])
