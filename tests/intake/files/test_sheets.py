"""What the reader of sheets adds to an import: roles, names, remembered layouts and Moodle's rounding."""

import pytest

from tests.data import ROOT, data_path
from tests.server import ok


@pytest.fixture
def send(server, course):
    return lambda data, **options: server.admin.post(
        f"{course}/imports", files={"file": ("f", data)}, data=options
    )


def test_a_doubt_stores_nothing_and_its_answer_is_remembered(server, course, send):
    text = "Name,Class,Merits,parts /4\n{},7a,12,3\n"
    (need,) = server.finish(send(text.format("Ada Quill")))["problem"]["needs"]
    assert (need["option"], need["suggestion"]) == ("columns", {"Merits": "mark"})
    assert ok(server.admin.get(f"{course}/students"))["students"] == []
    report = server.result(send(text.format("Ada Quill"), columns='{"merits": "ignore"}'))
    assert report["columns"] == {
        "Name": "student",
        "Class": "section",
        "Merits": "ignore",
        "parts /4": "mark",
    }
    assert server.result(send(text.format("Bo Voss")))["accepted"] == 1
    records = ok(server.admin.get(f"{course}/evidence"))["evidence"]
    assert [(r["score"], r["points"], bool(r["attempt"])) for r in records] == [(0.75, 4, True)] * 2
    ok(server.admin.delete(f"{course}/imports/{report['id']}"))
    assert server.finish(send(text.format("Cy Park")))["status"] == "failed"


def test_a_frameworks_codes_name_its_items(sqlite_server, course_id):
    misread = ROOT / "tests/samples/misread"
    sqlite_server.command("courses", "load", course_id, misread / "case-codes.json")
    assert "2 accepted" in sqlite_server.command("import", course_id, misread / "case-codes-marks.csv").stdout


@pytest.mark.parametrize(
    ("first", "second", "answers"),
    [("week-1-grades.csv", "v-max-100.csv", 186), ("week-3-grades.csv", "v-numbers-dotted.csv", 112)],
)
def test_a_changed_setting_in_moodle_regrades_nothing(sqlite_server, course_id, first, second, answers):
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json={"items": [{"id": "a"}]}))
    for name in (first, second):
        file = data_path(f"moodle-5.1/exports/{name}").read_bytes()
        options = {"quiz": "w", "timezone": "Europe/London"}
        report = sqlite_server.result(
            sqlite_server.admin.post(f"/v1/courses/{course_id}/imports", files={"file": file}, data=options)
        )
    assert (report["duplicates"], report["regraded"], report["held"]) == (answers, 0, 0)
