import json
from datetime import datetime
from pathlib import Path

import pytest

from tests.helpers import answer, assert_same_mastery, mastery, post, refusal
from tests.server import ok

SAMPLES = Path(__file__).parents[2] / "samples"
SHEET = """student,question,score,time
ada,q1,1,2026-03-02 09:00
ada,q2,{},2026-03-02 09:01
bo,new,1,2026-03-02 09:02
"""


@pytest.fixture
def send(server, course):
    def send(data, **options):
        return server.admin.post(f"{course}/imports", files={"file": ("marks.csv", data)}, data=options)

    return send


@pytest.fixture
def run(server, send):
    return lambda data, **options: server.result(send(data, **{"timezone": "UTC"} | options))


@pytest.fixture
def stored(server, course):
    return lambda: ok(server.admin.get(f"{course}/evidence"))["evidence"]


def counts(result):
    return tuple(result[name] for name in ("accepted", "held", "duplicates", "regraded"))


@pytest.mark.parametrize("name", ["moodle-grades-older", "canvas-new-quizzes", "google-forms-download"])
def test_a_sample_is_stored_as_expected_and_only_once(run, stored, name):
    expected = json.loads((SAMPLES / f"{name}.expected.json").read_text(encoding="utf-8"))
    options = {k: v if isinstance(v, str) else json.dumps(v) for k, v in expected["options"].items()}
    data = (SAMPLES / expected["file"]).read_bytes()
    first, second = (run(data, quiz="w", **options) for _ in range(2))
    assert (first["format"], counts(first), counts(second)) == (
        expected["format"],
        (0, 3, 0, 0),
        (0, 0, 3, 0),
    )
    assert second["id"] is None
    assert [(r["student"], r["question"], r["score"], datetime.fromisoformat(r["at"])) for r in stored()] == [
        (r["student"], f"w/{r['question']}", r["score"], datetime.fromisoformat(r["time"]))
        for r in expected["records"]
    ]


def test_a_file_gives_the_mastery_that_posting_does(server, course, run, stored):
    result = run(SHEET.format(0.5))
    assert counts(result) == (2, 1, 0, 0)
    assert "ada" not in json.dumps(result)
    post(server.admin, course, answer("twin", "q1", 1, 0), answer("twin", "q2", 0.5, 1))
    assert_same_mastery(mastery(server.admin, course, "ada"), mastery(server.admin, course, "twin"))


def test_a_dry_run_foretells_the_import_and_stores_nothing(server, course, run, stored):
    dry = run(SHEET.format(0), dry_run="true")
    assert stored() == ok(server.admin.get(f"{course}/imports"))["imports"] == []
    real = run(SHEET.format(0))
    assert dry | {"id": real["id"], "dry_run": False} == real


def test_a_regrade_replaces_the_mark_until_it_is_undone(server, course, run, stored):
    run(SHEET.format(0))
    before = mastery(server.admin, course, "ada")
    regrade = run(SHEET.format(1))
    assert counts(regrade) == (0, 0, 2, 1)
    older = run(SHEET.format(0), overlap="older")
    assert "the later marks stand" in older["warnings"][0]
    assert [record["score"] for record in stored()] == [1, 1, 1]
    ok(server.admin.delete(f"{course}/imports/{regrade['id']}"))
    assert_same_mastery(mastery(server.admin, course, "ada"), before)


def test_a_corrected_time_zone_moves_records_and_adds_none(run, stored):
    run(SHEET.format(0))
    result = run(SHEET.format(0), timezone="Asia/Tokyo")
    assert (counts(result), result["retimed"]) == ((0, 0, 3, 0), 3)
    assert sorted(record["at"][11:16] for record in stored()) == ["00:00", "00:01", "00:02"]


def test_answers_are_known_under_any_of_a_students_ids(server, course, run, stored):
    run(SHEET.format(0))
    ok(server.admin.post(f"{course}/students/ada/aliases", json={"aliases": ["007"]}))
    later = SHEET.format(1).replace("ada", "007") + "007,q1,0,2026-03-03 09:00\n"
    result = run(later)
    assert (counts(result), result["students"]) == ((1, 0, 2, 1), 2)
    assert counts(run(later)) == (0, 0, 4, 0)
    assert sorted((r["question"], r["score"]) for r in stored()) == [
        ("new", 1),
        ("q1", 0),
        ("q1", 1),
        ("q2", 1),
    ]


def test_both_of_two_attempts_in_one_minute_count_once(run, stored):
    header = "Surname,First name,Email address,State,Started on,Completed,Time taken,Grade/1,Q. 1 /1\n"
    row = "Quill,Ada,ada@example.org,Finished,2 March 2026  9:14 AM,2 March 2026  9:14 AM,9 secs,1,1\n"
    assert [counts(run(header + 2 * row, quiz="w")) for _ in range(2)] == [(0, 2, 0, 0), (0, 0, 2, 0)]
    assert len(stored()) == 2


def test_a_mark_above_its_maximum_is_flagged_in_the_result(run):
    assert "exceed the maximum" in run("student,question,score,max\nada,q1,20,1")["warnings"][0]


def test_a_second_import_undoes_no_correction_or_void(server, course, run, stored):
    run(SHEET.format(0))
    first, second, _ = stored()
    ok(server.admin.delete(f"{course}/evidence/{first['id']}"))
    ok(server.admin.put(f"{course}/evidence/{second['id']}", json=answer("ada", "q2", 0.25)))
    assert counts(run(SHEET.format(0))) == (0, 0, 3, 0)
    assert sorted(record["score"] for record in stored()) == [0.25, 1]


def test_an_undo_leaves_no_trace_and_the_file_can_come_again(server, course, run, stored):
    post(server.admin, course, answer("ada", "q3", 1))
    pages = [f"{course}/{page}" for page in ("evidence", "students", "questions")]
    before = [ok(server.admin.get(page)) for page in pages]
    path = f"{course}/imports/{run(SHEET.format(0))['id']}"
    assert server.admin.delete(path).status_code == 204
    assert [ok(server.admin.get(page)) for page in pages] == before
    refusal(server.admin.delete(path), 404)
    assert counts(run(SHEET.format(0))) == (2, 1, 0, 0)
    listed = ok(server.admin.get(f"{course}/imports"))["imports"]
    assert [(entry["file_name"], entry["status"]) for entry in listed] == [
        ("marks.csv", "done"),
        ("marks.csv", "undone"),
    ]


def test_an_import_belongs_to_its_course(server, course, course_id, run):
    import_id = run(SHEET.format(0))["id"]
    ok(server.admin.put(f"{course}-b", json={"items": [{"id": "a"}]}))
    refusal(server.admin.delete(f"{course}-b/imports/{import_id}"), 404)
    refusal(server.admin.delete(f"{course}/imports/{10**30}"), 404)
    refusal(server.client_as("lms", course_id).post(f"{course}/imports", files={"file": b"x"}), 403)


def test_datashop_maps_steps_to_the_items_that_the_course_has(server, course, run):
    data = (SAMPLES / "datashop-student-step.txt").read_text().replace("add-tops", "add")
    assert counts(run(data, dry_run="true")) == counts(result := run(data)) == (1, 2, 0, 0)
    assert "'common-base', 'multiply'" in result["warnings"][0]
    assert mastery(server.admin, course, "Stu_01")["add"]["evidence"] == 1


def test_question_text_reaches_the_course(server, course, run):
    run((SAMPLES / "canvas-classic.csv").read_bytes())
    texts = {q["id"]: q.get("text") for q in ok(server.admin.get(f"{course}/questions"))["questions"]}
    assert texts["7002"] == "Half of nine?"
    assert "7000" not in texts


def test_what_is_open_fails_the_job_with_its_needs(server, send, stored):
    job = server.finish(send((SAMPLES / "moodle-grades-en.csv").read_bytes(), quiz=""))
    assert job["status"] == "failed"
    assert [need["option"] for need in job["problem"]["needs"]] == ["quiz", "timezone", "random_questions"]
    assert "`timezone`" in job["error"]
    assert stored() == []


def test_a_date_far_ahead_is_skipped_with_its_row(run):
    result = run(SHEET.format(0).replace("2026-03-02 09:02", "2096-03-02 09:02"))
    assert counts(result) == (2, 0, 0, 0)
    assert [skip["row"] for skip in result["skipped"]] == [4]


@pytest.mark.parametrize(
    "options", [{"max_points": "NaN"}, {"max_points": '{"q1": -1}'}, {"quiz": "a\0b"}, {"timezon": "UTC"}]
)
def test_a_bad_option_is_named(send, options):
    assert next(iter(options)) in refusal(send(SHEET, **options), 422)


def test_the_commands(sqlite_server, course_id, tmp_path):
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json={"items": [{"id": "a"}]}))
    arguments = ("import", course_id, SAMPLES / "moodle-grades-en.csv", "--quiz", "w")
    asked = sqlite_server.command(*arguments)
    assert asked.returncode == 1
    assert "Add --timezone" in asked.stderr
    done = sqlite_server.command(*arguments, "--timezone", "Europe/London")
    assert "0 accepted, 7 held, 0 known already, 0 regraded, 5 skipped." in done.stdout
    assert "moodle-grades-en.csv" in sqlite_server.command("imports", "list", course_id).stdout
    undone = sqlite_server.command(*done.stdout.split("To undo: masterymap ")[1].split())
    assert "7 records removed" in undone.stdout


def test_a_teacher_of_one_section_imports_and_sees_only_their_own(server, course, course_id, run):
    ok(server.admin.put(f"{course}/students/bo", json={"section": "9B"}))
    whole = run(SHEET.format(0))
    key = {"name": "9A", "role": "teacher", "courses": [course_id], "sections": ["9A"]}
    teacher = server.client(ok(server.admin.post("/v1/keys", json=key))["key"])
    sheet = "student,section,parts\ncy,9A,1\nbo,9A,1\ndee,9B,1\n"
    report = server.result(teacher.post(f"{course}/imports", files={"file": ("mine.csv", sheet)}))
    assert (report["accepted"], report["skipped_by_reason"]) == (
        1,
        {"the student is not in your sections": 2},
    )
    assert [entry["id"] for entry in ok(teacher.get(f"{course}/imports"))["imports"]] == [report["id"]]
    refusal(teacher.get(f"{course}/imports/{whole['id']}"), 404)
    inbox = ok(teacher.get(f"{course}/inbox"))
    assert (inbox["counting"], inbox["held"], inbox["arrivals"]) == (1, 0, [])
    ok(teacher.delete(f"{course}/imports/{report['id']}"))
    assert [student["id"] for student in ok(server.admin.get(f"{course}/students"))["students"]] == [
        "ada",
        "bo",
    ]
