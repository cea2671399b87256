import csv
import io

import pytest

from tests.data import ROOT, data_path
from tests.intake.xapi.statements import sample, send
from tests.server import ok, segment

SAMPLES = ROOT / "tests" / "samples"


@pytest.fixture
def course(server, course_id):
    sheet = b"item,title\ncompare,Larger and smaller fractions\nhalve,Half of a number\nangle,Angles\n"
    ok(server.admin.post(f"/v1/courses/{course_id}/file", files={"file": sheet}))
    return f"/v1/courses/{course_id}"


def download(server, course):
    return list(
        csv.DictReader(io.StringIO(server.admin.get(f"{course}/question-map").content.decode("utf-8-sig")))
    )


def upload(server, course, rows, **form):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=";")
    writer.writeheader()
    writer.writerows(rows)
    return server.admin.post(f"{course}/question-map", files={"file": text.getvalue().encode()}, data=form)


def test_held_answers_count_once_the_sheet_comes_back(server, course, course_id):
    def counted():
        path = f"{course}/students/{segment('https://moodle.example.org|101')}/mastery"
        return {name: item["evidence"] for name, item in ok(server.admin.get(path))["items"].items()}

    send(server.client_as("lms", course_id), sample("xapi-moodle-current.json"))
    rows = download(server, course)
    assert [(row["text"], row["items"], row["suggested"], row["answers held"]) for row in rows] == [
        ("Larger fraction?", "", "compare", "2"),
        ("Half of nine?", "", "halve", "1"),
    ]
    filled = [row | {"items": row["suggested"]} for row in rows]
    assert ok(upload(server, course, rows))["unchanged"] == 2
    assert ok(upload(server, course, filled, dry_run=True))["mapped"] == 2
    assert counted() == {"compare": 0, "halve": 0, "angle": 0}

    assert ok(upload(server, course, filled))["mapped"] == 2
    assert ok(upload(server, course, rows))["unchanged"] == 2
    assert counted() == {"compare": 1, "halve": 1, "angle": 0}
    assert ok(upload(server, course, [rows[0] | {"items": "none"}]))["cleared"] == 1
    assert counted() == {"compare": 0, "halve": 1, "angle": 0}


def test_odd_ids_survive_the_round_trip_and_no_cell_is_a_formula(server, course):
    names = ["=1+1|2", "-x", " padded ", "e\u0301", "Q1", "q1", 'a,"b"']
    listed = [{"id": name, "items": [], "text": "@cmd"} for name in names]
    ok(server.admin.post(f"{course}/questions", json={"questions": listed}))
    rows = download(server, course)
    assert not any(cell.startswith(("=", "-", "@")) for row in rows for cell in row.values())
    change = ok(upload(server, course, [row | {"items": "Angles"} for row in rows]))
    assert (change["mapped"], change["described"], change["new"]) == (len(names), 0, [])


def test_one_unknown_item_refuses_the_whole_sheet(server, course):
    reply = upload(
        server, course, [{"question": "q1", "items": "angle"}, {"question": "q2", "items": "angel"}]
    )
    assert reply.status_code == 422
    assert "Row 3" in reply.json()["detail"]
    assert download(server, course) == []


def test_moodles_responses_report_gives_wording_and_nothing_else(server, course):
    files = {"file": (SAMPLES / "moodle-responses.csv").read_bytes()}
    assert "`quiz`" in server.admin.post(f"{course}/question-map", files=files).json()["detail"]
    assert ok(server.admin.post(f"{course}/question-map", files=files, data={"quiz": "w1"}))["described"] == 2
    first = ok(server.admin.get(f"{course}/suggestions", params={"limit": 1}))
    second = ok(server.admin.get(f"{course}/suggestions", params={"after": first["next"]}))
    found = [
        (q["question"], q["text"], q["suggested"][0]["item"])
        for q in first["questions"] + second["questions"]
    ]
    assert found == [("w1/Q1", "Which is larger?", "compare"), ("w1/Q2", "Half of nine?", "halve")]
    assert ok(server.admin.get(f"{course}/students"))["students"] == []


def test_a_real_bank_makes_the_items_and_maps_a_quiz_by_its_tags(server, course_id):
    def send_file(path, name, **form):
        file = data_path(f"moodle-5.1/exports/{name}").read_bytes()
        return ok(server.admin.post(f"{course}/{path}", files={"file": file}, data=form))

    course = f"/v1/courses/{course_id}"
    assert send_file("file", "bank.xml")["added"] == [
        *("add-fractions", "decimals", "compare-fractions", "equivalent", "common-denominator", "lengths")
    ]
    send_file("question-map", "week-1-responses.xlsx", quiz="w1")
    # Read from the tags in bank.xml, for the questions in the order that SOURCES.md gives.
    tagged = [["compare-fractions"], ["compare-fractions", "equivalent"], *[["common-denominator"]] * 2]
    tagged += [["add-fractions"], ["decimals"], *[["add-fractions"]] * 3]
    suggestions = ok(server.admin.get(f"{course}/suggestions"))["questions"]
    assert [[one["item"] for one in q["suggested"]] for q in suggestions if q["by_label"]] == tagged
    assert send_file("question-map", "bank.xml", dry_run=True)["mapped"] == 9
    assert "questions" not in ok(server.admin.get(course))
    send_file("question-map", "bank.xml")
    assert [question["items"] for question in ok(server.admin.get(course))["questions"]] == tagged


def test_an_id_gives_suggestions_only_if_it_is_a_title(server, course):
    mapped = [{"id": "Angles 1/Q1", "items": ["halve"], "text": "What is 1/2 of 12?"}]
    ids = ["Angles 1/Q2", "Week 1/2", "Question 12", "What is 1/2 of 30"]
    ok(
        server.admin.post(
            f"{course}/questions", json={"questions": mapped + [{"id": k, "items": []} for k in ids]}
        )
    )
    found = ok(server.admin.get(f"{course}/suggestions"))["questions"]
    assert [question["question"] for question in found if question["suggested"]] == ids[-1:]
