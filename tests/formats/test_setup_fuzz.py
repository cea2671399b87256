"""Damaged course files, rosters, maps and statements give a result or a FormatError, and nothing else."""

import copy
import json
import random

import pytest

from app.formats.courses.course_file import read_course_file
from app.formats.courses.course_sheet import TEMPLATE, write_course_sheet
from app.formats.courses.outline import ItemNames
from app.formats.courses.question_map import read_question_map
from app.formats.errors import FormatError
from app.formats.roster import read_roster
from app.formats.xapi import Answered, read_statement
from tests.data import ROOT

SAMPLES = ROOT / "tests" / "samples"
PIECES = [b",", b";", b'"', b"\n", b"\t", b"|", b"\0", b"\xff", b"'=", b" and ", b"item", b"id", b"{", b"-"]
VALUES = [
    None,
    True,
    0,
    -1,
    1e308,
    5e-324,
    2**63,
    "",
    " ",
    "x" * 2000,
    "\0",
    "<a " * 900,
    [],
    [[]],
    {},
    {"id": {}},
]


def damaged(data, generator):
    data = bytearray(data)
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(data) + 1)
        data[start : start + generator.choice([0, 0, 1, 8, 60])] = generator.choice([b"", *PIECES])
    return bytes(data)


def with_odd_value(document, generator):
    holder = document = copy.deepcopy(document)
    while True:
        key = generator.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not isinstance(holder[key], dict | list) or not holder[key] or generator.random() < 0.25:
            holder[key] = generator.choice(VALUES)
            return document
        holder = holder[key]


def share_read(read, inputs):
    results = []
    for data in inputs:
        try:
            results.append(bool(read(data)))
        except FormatError:
            results.append(False)
    return sum(results) / len(results)


@pytest.mark.parametrize(
    ("read", "data"),
    [
        (read_course_file, write_course_sheet(TEMPLATE)),
        (read_course_file, b"prerequisite,item\na,b\nb,c\na,c\n"),
        (read_course_file, (SAMPLES / "moodle-competencies.csv").read_bytes()),
        (read_course_file, (SAMPLES / "canvas-outcomes.csv").read_bytes()),
        (read_roster, b"Student,First name,ID,Email,Aliases,Role\na,A,1,a@x.org,p;q,\nb,B,2,b@x.org,,TA\n"),
        (
            lambda data: read_question_map(data, names=ItemNames([("a", "A, b"), ("c", None)])),
            b'question,text,items\nq1,Why?,a; c\nq2,,"A, b"\nq3,,\n',
        ),
    ],
    ids=["sheet", "edges", "moodle", "canvas", "roster", "map"],
)
def test_damaged_sheets(read, data):
    generator = random.Random(1)
    assert read(data)
    assert 0.15 < share_read(read, (damaged(data, generator) for _ in range(100))) < 1


def test_case_packages_with_odd_values():
    generator = random.Random(2)
    package = json.loads((SAMPLES / "case-package.json").read_text())
    inputs = (json.dumps(with_odd_value(package, generator)).encode() for _ in range(500))
    assert 0.5 < share_read(read_course_file, inputs) < 1


@pytest.mark.parametrize("name", ["h5p", "moodle-current", "openedx-batch", "voiding"])
def test_statements_with_odd_values(name):
    generator = random.Random(3)
    statements = json.loads((SAMPLES / f"xapi-{name}.json").read_text(encoding="utf-8"))
    read = [read_statement(with_odd_value(generator.choice(statements), generator)) for _ in range(2000)]
    scores = [entry.score for entry in read if isinstance(entry, Answered)]
    assert scores
    assert all(0 <= score <= 1 for score in scores)
