import json

import numpy as np
import pytest

from tests.grades.forecast.school import FIELDS, last_year, load, mark_sheet, post, this_year, upload
from tests.helpers import refusal
from tests.server import ok

WEEK = 4


class School:
    def __init__(self, server, course_id):
        self.server, self.admin, self.now, self.past = server, server.admin, course_id, f"{course_id}-past"
        self.path = f"/v1/courses/{course_id}/forecast"
        load(self.admin, self.past, last_year())
        load(self.admin, self.now, this_year(), until=this_year().end_of(WEEK))

    def start(self):
        ok(upload(self.admin, self.past, mark_sheet(last_year())))
        return self.server.result(self.admin.post(self.path, json={"learn_from": [self.past]}))

    def students(self, client=None):
        return {each["student"]: each for each in ok((client or self.admin).get(self.path))["students"]}

    def marks(self, client=None):
        listed = ok((client or self.admin).get(f"/v1/courses/{self.past}/final-marks"))["final_marks"]
        return {each["student"]: each["mark"] for each in listed}


@pytest.fixture
def school(sqlite_server, course_id):
    return School(sqlite_server, course_id)


def test_a_forecast_follows_the_quizzes_and_ends_with_its_past_year(server, course_id):
    school, year = School(server, course_id), this_year()
    result = school.start()
    assert (result["students"], result["basis"]["past_students"]) == (40, 40)
    before = school.students()
    known = year.answers[year.answers["at"] <= year.end_of(WEEK)]
    for place, name in enumerate(year.students):
        own, found = known[known["student"] == place], before[name]
        assert list(found["probabilities"]) == ["A", "B", "C", "D", "Fail"]
        assert sum(found["probabilities"].values()) == pytest.approx(1)
        assert found["risk"] == pytest.approx(found["probabilities"]["Fail"])
        assert found["band"] == max(found["probabilities"], key=found["probabilities"].get)
        assert found["answers"] == len(own)
        chapters = np.array([year.items[item]["chapter"] for item in year.question_item[own["question"]]])
        for reason in found["reasons"]:
            assert reason["score"] == pytest.approx(own["score"][chapters == reason["chapter"]].mean())
            assert (
                (reason["direction"] == "up")
                == (reason["score"] > reason["class_score"])
                == (reason["marks"] > 0)
            )
    assert np.corrcoef([before[name]["risk"] for name in year.students], year.final_marks)[0, 1] < -0.5

    safest, moment = min(before.values(), key=lambda each: each["risk"])["student"], "2025-10-03T09:00:00Z"
    post(
        school.admin,
        course_id,
        ({"student": safest, "question": q, "score": 0, "at": moment} for q in year.questions[:48]),
    )
    after = school.students()[safest]
    assert after["risk"] > 5 * before[safest]["risk"]
    assert (after["reasons"][0]["chapter"], after["reasons"][0]["direction"]) == ("Chapter 1", "down")

    first = ok(school.admin.get(school.path, params={"limit": 25}))
    rest = ok(school.admin.get(school.path, params={"after": first["next"]}))
    assert (len(first["students"]), len(rest["students"]), rest["next"]) == (25, 15, None)

    ok(school.admin.delete(f"/v1/courses/{school.past}"))
    ended = ok(school.admin.get(school.path))
    assert (ended["students"], ended["basis"]) == ([], None)
    assert "no earlier year" in ended["note"]


def test_nothing_later_in_the_past_year_changes_the_forecast(school):
    school.start()
    before, year = ok(school.admin.get(school.path)), last_year()
    give_aways = [
        {"student": name, "question": question, "score": mark / 100, "at": "2024-10-08T09:00:00Z"}
        for name, mark in zip(year.students, year.final_marks.tolist(), strict=True)
        for question in year.questions[:20]
    ]
    post(school.admin, school.past, give_aways)
    school.server.result(school.admin.post(f"/v1/courses/{school.past}/calibration"))
    assert ok(school.admin.get(school.path)) == before


def test_without_a_past_year_no_grade_is_invented(school):
    reply = ok(school.admin.get(school.path))
    assert reply["students"] == []
    assert "no earlier year" in reply["note"]

    def refused(*courses):
        return refusal(school.admin.post(school.path, json={"learn_from": courses}), 422)

    assert "no earlier year" in refused()
    assert "no final marks" in refused(school.past)
    ok(upload(school.admin, school.now, mark_sheet(this_year())))
    assert "its own" in refused(school.now)
    ok(upload(school.admin, school.past, "Student,Exam\nsim-01,50\nsim-02,90\n"))
    assert "at least 20" in refused(school.past)


def test_learning_needs_the_right_to_see_the_whole_past_course(school):
    school.start()
    outsider = school.server.client_as("teacher", school.now)
    refusal(outsider.post(school.path, json={"learn_from": [school.past]}), 404)
    assert ok(outsider.get(school.path))["learn_from"] == []

    for course in (school.now, school.past):
        ok(school.admin.put(f"/v1/courses/{course}/students/sim-03", json={"section": "8A"}))
    key = {"name": "8A", "role": "teacher", "courses": [school.now, school.past], "sections": ["8A"]}
    limited = school.server.client(ok(school.admin.post("/v1/keys", json=key))["key"])
    assert school.students(limited) == {"sim-03": school.students()["sim-03"]}
    assert list(school.marks(limited)) == ["sim-03"]


def test_final_marks_follow_merges_export_and_erasure(school):
    school.start()
    students, marks = f"/v1/courses/{school.past}/students", school.marks()
    ok(school.admin.post(f"{students}/sim-01/aliases", json={"aliases": ["sim-02"]}))
    assert school.marks() == {name: mark for name, mark in marks.items() if name != "sim-02"}
    assert ok(school.admin.get(school.path))["basis"]["past_students"] == 39
    ok(school.admin.delete(f"{students}/sim-01/aliases/sim-02"))
    assert school.marks() == marks

    exported = ok(school.admin.get(f"{students}/sim-05/export"))["other"]["final_marks"]
    assert [row["mark"] for row in exported] == [marks["sim-05"]]
    ok(school.admin.delete(f"{students}/sim-05"))
    assert "sim-05" not in school.marks()
    assert ok(school.admin.get(school.path))["basis"]["past_students"] == 39


def test_a_sheet_is_matched_by_id_or_name_and_says_what_it_skips(school):
    for student, name in (
        ("01", "Ada Quill"),
        ("02", "Bo Voss"),
        ("03", "Bo Voss"),
        ("04", "Cy Wren"),
        ("05", "Di Fox"),
    ):
        ok(school.admin.put(f"/v1/courses/{school.past}/students/sim-{student}", json={"display_name": name}))
    sheet = "Results\n\nSurname;First name;Ref;Exam\nQuill;Ada;;71,5\nVoss;Bo;;50\n"
    sheet += "Voss;Bo;sim-03;U\nWren;Cy;sim-04;ABS\n"
    sheet += "Lark;Ed;sim-05;60\nHare;Flo;sim-99;60\nAverage;;;48\n"
    report = ok(upload(school.admin, school.past, sheet, dry_run="true"))
    assert (report["stored"], report["matched_by_name"], school.marks()) == (2, 1, {})
    assert [row["row"] for row in report["skipped"]] == [5, 7, 8, 9, 10]
    ok(upload(school.admin, school.past, sheet))
    ok(upload(school.admin, school.past, "Student,Exam\nsim-06,88\nsim-03,12\n"))
    assert school.marks() == {"sim-01": 71.5, "sim-03": 12, "sim-06": 88}

    for sheet, cause in (
        ("sim-07,50\nsim-07,51", "Rows 2 and 3"),
        ("nobody,50", "No row"),
        ("sim-07,500", "outside the scale"),
    ):
        assert cause in refusal(
            upload(school.admin, school.past, f"Student,Exam\n{sheet}\n", scale="0-100"), 422
        )
    report = ok(upload(school.admin, school.past, "Student,Exam\nsim-07,Pass\n", bands="Pass, Fail"))
    assert (report["removed"], school.marks()) == (3, {"sim-07": None})


def test_a_weak_sections_marks_leave_the_others_in_place(school):
    for rows in ("sim-01,70\nsim-02,30", "sim-03,45\nsim-04,20"):
        report = ok(upload(school.admin, school.past, f"Student,Exam\n{rows}\n", bands="Pass=40, Fail=0"))
    assert (report["scale"], list(school.marks().values())) == ([0, 100], [70, 30, 45, 20])


def test_the_commands_store_marks_and_print_the_forecast(school, tmp_path):
    (path := tmp_path / "marks.csv").write_text(mark_sheet(last_year()))
    flags = [part for name, value in FIELDS.items() for part in (f"--{name}", value)]
    assert school.server.command("final-marks", school.past, path, *flags).stdout.startswith(
        "40 final marks: A "
    )
    printed = school.server.command("forecast", school.now, "--learn-from", school.past, "--json")
    assert json.loads(printed.stdout) == ok(school.admin.get(school.path)), printed.stderr
