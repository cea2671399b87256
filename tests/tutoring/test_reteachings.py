"""Marking an item as retaught, and whether it worked."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from app.admin.demo.school_year import simulate_year
from benchmarks.school_year import verdicts
from tests.conftest import COURSE
from tests.helpers import answer, post, refusal
from tests.server import ok
from tests.tutoring.classes import day, enrol, get, names, quiz

A, B = "abcdefghijkl", "mnopqrstuvwx"


def mark(client, course, **lesson):
    return client.post(f"{course}/reteachings", json={"item": "time"} | lesson)


def outcomes(server, course, **query):
    return [
        (entry["section"], entry["outcome"])
        for entry in get(server, course, "reteachings", **query)["reteachings"]
    ]


def test_before_after_and_who_is_still_weak(server, course):
    enrol(server, course, A=A, B=B)
    post(server.admin, course, *quiz(A[:9] + B[:9], "time", 0), *quiz(A[9:] + B[9:], "time", 1))
    made = ok(mark(server.admin, course, section="A", date="2026-03-09"))
    assert (made["outcome"], made["after"]) == ("not_checked", None)
    assert made["before"] == {"students": 12, "answers": 36, "score": 0.25}
    assert ok(mark(server.admin, course, section="A", date="2026-03-09"))["id"] == made["id"]
    ok(mark(server.admin, course, section="B", date="2026-03-09"))
    assert get(server, course, "reteach", section="A")["items"][0]["retaught"] == "2026-03-09"
    assert get(server, course, "reteach")["items"][0]["retaught"] is None

    post(server.admin, course, *quiz("a", "time", 0, day(8), times=4))
    assert "only 1 of 12" in get(server, course, "reteachings", section="A")["reteachings"][0]["summary"]
    later = quiz(A[1:] + B[9:], "time", 1, day(8), times=4) + quiz(B[:9], "time", 0, day(8), times=4)
    post(server.admin, course, *later)
    failed, worked = get(server, course, "reteachings")["reteachings"]
    assert (worked["outcome"], names(worked["still_weak"])) == ("worked", "a")
    assert worked["after"] == {"students": 12, "answers": 48, "score": pytest.approx(11 / 12)}
    assert (failed["outcome"], names(failed["still_weak"])) == ("did_not_work", B[:9])
    assert outcomes(server, course, at="2026-03-09") == [("B", "not_checked"), ("A", "not_checked")]
    assert outcomes(server, course, at="2026-03-08") == []

    ok(server.admin.delete(f"{course}/reteachings/{made['id']}"))
    assert outcomes(server, course) == [("B", "did_not_work")]
    refusal(server.admin.delete(f"{course}/reteachings/{made['id']}"), 404)


def test_a_rise_that_easier_questions_explain_is_not_credited(sqlite_server, sqlite_course):
    server, course = sqlite_server, sqlite_course
    listed = [{"id": name, "items": ["time"]} for name in ("hard1", "hard2", "easy1", "easy2")]
    ok(server.admin.post(f"{course}/questions", json={"questions": listed}))
    sections = {name: [f"{name}{n}" for n in range(20)] for name in "ABCD"}
    enrol(server, course, **sections)
    marks = [
        answer(student, question["id"], int(n < right), at=day(number))
        for question, right, number in zip(listed, (7, 7, 15, 15), (0, 0, 14, 14), strict=True)
        for students in sections.values()
        for n, student in enumerate(students)
    ]
    post(server.admin, course, *marks)
    checked = ok(mark(server.admin, course, section="A", date="2026-03-09"))
    assert (checked["before"]["score"], checked["after"]["score"]) == (0.35, 0.75)
    assert checked["outcome"] == "did_not_work"
    assert checked["expected_without"] > 0.65


def test_a_quiz_earlier_on_the_same_day_is_no_check(sqlite_server, sqlite_course):
    server, course = sqlite_server, sqlite_course
    just_now = (datetime.now(UTC) - timedelta(seconds=5)).isoformat()
    post(server.admin, course, *quiz(A, "time", 0), *quiz(A, "time", 0, just_now), *quiz(A, "add", 0))
    assert ok(mark(server.admin, course))["outcome"] == "not_checked"
    first_quiz = ok(mark(server.admin, course, item="add", date="2026-03-02"))
    assert (first_quiz["before"]["answers"], first_quiz["after"]) == (36, None)


def test_a_second_lesson_is_judged_against_the_first(sqlite_server, sqlite_course):
    server, course = sqlite_server, sqlite_course
    for number, right in ((0, 3), (7, 3), (14, 11)):
        post(
            server.admin,
            course,
            *quiz(A[:right], "time", 1, day(number)),
            *quiz(A[right:], "time", 0, day(number)),
        )
    for date in ("2026-03-05", "2026-03-12"):
        ok(mark(server.admin, course, date=date))
    assert outcomes(server, course) == [(None, "worked"), (None, "did_not_work")]


def test_simulated_lessons_are_told_apart():
    found = [
        verdict for seed in (7, 8) for verdict in verdicts(simulate_year(seed, course_seed=seed, miskeyed=0))
    ]
    worked, called, rose = np.array(found).T
    assert (called == worked).mean() >= 0.8 > (rose == worked).mean()


def test_odd_lessons_are_refused(sqlite_server, sqlite_course):
    for lesson, named in (
        ({"item": "absent"}, "absent"),
        ({"section": "9Z"}, "9Z"),
        ({"date": "2999-01-01"}, "date"),
        ({"date": "0001-01-01"}, "date"),
        ({"timezone": "Europe"}, "Europe"),
    ):
        assert named in refusal(mark(sqlite_server.admin, sqlite_course, **lesson), 422)
    assert "no marks from before" in ok(mark(sqlite_server.admin, sqlite_course))["summary"]
    ok(sqlite_server.admin.put(sqlite_course, json={"items": COURSE["items"][:1]}))
    assert outcomes(sqlite_server, sqlite_course) == []


def test_a_teacher_of_one_section_keeps_to_it(server, course, course_id):
    enrol(server, course, A=A, B=B)
    post(server.admin, course, *quiz(A + B, "time", 0))
    theirs = ok(mark(server.admin, course, section="B", date="2026-03-09"))
    ok(mark(server.admin, course, date="2026-03-10"))
    key = {"name": "A", "role": "teacher", "courses": [course_id], "sections": ["A"]}
    teacher = server.client(ok(server.admin.post("/v1/keys", json=key))["key"])
    assert ok(mark(teacher, course, date="2026-03-09"))["section"] == "A"
    refusal(mark(teacher, course, section="B"), 422)
    refusal(teacher.delete(f"{course}/reteachings/{theirs['id']}"), 404)
    seen = ok(teacher.get(f"{course}/reteachings"))["reteachings"]
    assert [(entry["section"], entry["before"]["students"]) for entry in seen] == [(None, 12), ("A", 12)]
    assert {names(entry["still_weak"]) for entry in seen} == {A}
