"""Advice for a class and for an author, through a real server."""

import numpy as np
import pytest

from tests.helpers import answer, mastery, post, refusal
from tests.server import ok
from tests.tutoring.classes import day, get, names, quiz, tally

MARCH, MAY = "2026-03-02T09:00:00Z", "2026-05-04T09:00:00Z"


def test_an_empty_class_gets_empty_advice(server, course):
    assert get(server, course, "reteach")["summary"] == "Nothing has been assessed yet."
    assert get(server, course, "reteach", since="2026-01-01")["items"] == []
    assert get(server, course, "groups")["groups"] == []
    assert get(server, course, "needs-help")["students"] == []
    assert [item["mastered"] for item in get(server, course, "distributions")["items"]] == [None] * 5
    assert not any(question["judged"] for question in get(server, course, "question-quality")["questions"])
    assert "'9z'" in refusal(server.admin.get(f"{course}/reteach?section=9z"), 404)
    assert "since" in refusal(server.admin.get(f"{course}/reteach?since=9999-12-31T23:59:59-14:00"), 422)
    assert "'Ten'" in refusal(server.admin.get(f"{course}/groups?chapter=Ten"), 404)


def test_distributions_count_only_the_assessed(server, course):
    post(server.admin, course, *quiz("ab", "add", 0), *quiz("c", "add", 1), *quiz("d", "time", 1))
    items = {item["item"]: item for item in get(server, course, "distributions")["items"]}
    assert list(items) == ["parts", "compare", "add", "problems", "time"]
    assert tally(items["add"]) == (2, 0, 1, 1)
    assert (tally(items["problems"]), items["problems"]["inferred"]) == ((0, 0, 0, 4), 3)
    cells = [mastery(server.admin, course, student)["add"] for student in "abc"]
    assert items["add"]["probabilities"] == pytest.approx({s: np.mean([c[s] for c in cells]) for s in "EFAN"})
    assert get(server, course, "distributions", item="add")["items"] == [items["add"]]


def test_reteach_ranks_what_a_section_has_answered(server, course):
    for student, section in zip("abcdefgh", "11111122", strict=True):
        ok(server.admin.put(f"{course}/students/{student}", json={"section": section}))
    march = (
        quiz("abcde", "parts", 0) + quiz("f", "parts", 1) + quiz("a", "time", 0) + quiz("gh", "compare", 0)
    )
    post(server.admin, course, *march, *quiz("abc", "add", 0, MAY), *quiz("de", "add", 1, MAY))
    ranked = get(server, course, "reteach", section="1")["items"]
    assert [(item["item"], tally(item)) for item in ranked] == [
        ("parts", (5, 0, 1, 0)),
        ("add", (3, 0, 2, 1)),
        ("time", (1, 0, 0, 5)),
    ]
    assert (names(ranked[1]["students"]), ranked[1]["start_with"]["item"]) == ("abc", "parts")
    assert [item["item"] for item in get(server, course, "reteach", section="2")["items"]] == ["compare"]
    for since in (MAY, "2026-05-04"):
        assert [item["item"] for item in get(server, course, "reteach", since=since)["items"]] == ["add"]
    assert get(server, course, "reteach", since="2026-05-05")["items"] == []


def taught_class(server, course, size):
    """Questions 0 to 5 on each item, and a class that does well on the neighbours of `compare`."""
    listed = [
        {"id": f"{item}{n}", "items": [item]} for item in ("parts", "compare", "problems") for n in range(6)
    ]
    ok(server.admin.post(f"{course}/questions", json={"questions": listed}))
    students = [f"s{n:02}" for n in range(size)]
    good = [
        answer(s, f"{item}{n}", 1, 0) for s in students for item in ("parts", "problems") for n in range(2)
    ]
    post(server.admin, course, *good)
    return students


def calibrate(server, course):
    server.result(server.admin.post(f"{course}/calibration"))


def test_an_item_that_most_missed_heads_the_list_with_all_of_them(sqlite_server, sqlite_course):
    server, course = sqlite_server, sqlite_course
    students = taught_class(server, course, 26)
    post(server.admin, course, *(answer(s, "compare0", int(n >= 21), 0) for n, s in enumerate(students)))
    calibrate(server, course)
    top = get(server, course, "reteach")["items"][0]
    assert (top["item"], top["weak"], top["start_with"]) == ("compare", 21, None)
    assert sorted(one["student"] for one in top["students"] if one["standing"] == "weak") == students[:21]
    assert len(top["students"]) == top["weak"] + top["unclear"]


def test_teaching_takes_an_item_off_the_list_and_dates_look_back(sqlite_server, sqlite_course):
    server, course = sqlite_server, sqlite_course
    students = taught_class(server, course, 25)
    failed = [answer(s, f"compare{n}", 0, at=day(0)) for s in students for n in range(4)]
    passed = [answer(s, f"compare{n}", 1, at=day(21)) for s in students for n in (4, 5)]
    post(server.admin, course, *failed, *passed)
    calibrate(server, course)
    assert get(server, course, "reteach")["items"] == []
    assert get(server, course, "reteach", since=day(1)[:10])["items"] == []
    (before,) = get(server, course, "reteach", at=day(20)[:10])["items"]
    assert (before["item"], tally(before)) == ("compare", (25, 0, 0, 0))
    assert get(server, course, "groups", at=day(20))["groups"][0]["item"] == "compare"
    assert get(server, course, "distributions", at=day(-1))["items"][0]["not_assessed"] == 25
    assert "later" in refusal(server.admin.get(f"{course}/reteach?since=2026-03-09&at=2026-03-08"), 422)


def test_since_judges_by_later_results_alone(server, course):
    post(server.admin, course, *quiz("ab", "time", 1, times=20), *quiz("a", "time", 0, MAY, times=4))
    (entry,) = get(server, course, "distributions", item="time", since=MAY)["items"]
    post(server.admin, course, *quiz("c", "time", 0, MAY, times=4))
    assert tally(entry) == (1, 0, 0, 1)
    assert entry["probabilities"] == pytest.approx(
        {s: mastery(server.admin, course, "c")["time"][s] for s in "EFAN"}
    )


def test_a_chapter_narrows_the_advice(server, course_id):
    course = f"/v1/courses/{course_id}"
    items = [{"id": "a", "chapter": "One"}, {"id": "b", "chapter": "Two", "prerequisites": ["a"]}]
    ok(server.admin.put(course, json={"items": items}))
    post(server.admin, course, *quiz("xy", "a", 0), *quiz("xy", "b", 0))
    (entry,) = get(server, course, "reteach", chapter="Two")["items"]
    assert (entry["item"], entry["start_with"]["item"]) == ("b", "a")
    assert [group["item"] for group in get(server, course, "groups", chapter="Two")["groups"]] == ["b"]
    assert [item["item"] for item in get(server, course, "distributions", chapter="Two")["items"]] == ["b"]


def test_groups_form_around_the_deepest_gap(server, course):
    gaps = quiz("abc", "parts", 0) + quiz("abcde", "problems", 0) + quiz("f", "time", 0)
    post(server.admin, course, *gaps, *quiz("deg", "parts", 1))
    reply = get(server, course, "groups")
    assert [
        (g["item"], names(g["students"]), [item["item"] for item in g["also"]]) for g in reply["groups"]
    ] == [
        ("parts", "abc", ["problems"]),
        ("problems", "de", []),
    ]
    assert names(reply["ungrouped"]) == "f"


def test_stuck_needs_practice_that_did_not_help(server, course):
    stuck = [answer("s", "q2", 0, at=day(number)) for number in range(8)] + quiz("s", "parts", 0)
    recovered = [answer("r", "q2", int(number >= 8), at=day(number - 6)) for number in range(14)]
    stuck[:2] = [{"student": "s", "item": "compare", "score": 0, "at": record["at"]} for record in stuck[:2]]
    one_bad_quiz = [answer("o", "q2", 0, minute) for minute in range(10)]
    behind = [record for item in ("parts", "add", "time") for record in quiz("b", item, 0)]
    post(server.admin, course, *stuck, *recovered, *one_bad_quiz, *behind, answer("u", "unmapped", 0))
    found = get(server, course, "needs-help")["students"]
    assert [(student["student"], student["stuck_count"]) for student in found] == [("s", 1), ("b", 0)]
    (item,) = found[0]["stuck"]
    assert (item["item"], item["answers"], item["sittings"], item["recent_score"]) == ("compare", 8, 8, 0)
    assert item["prerequisite"]["item"] == "parts"


def test_an_author_is_shown_faulty_questions(server, course):
    faulty = {"wrong-key": lambda s: s % 2 == 0, "gift": lambda s: True, "coin": lambda s: s % 4 < 2}
    scorers = faulty | {f"sound-{n}": lambda s: s % 2 == 1 for n in range(5)}
    listed = [{"id": name, "items": ["time"]} for name in scorers]
    ok(server.admin.post(f"{course}/questions", json={"questions": listed}))
    first = [answer(f"s{s}", name, int(scorer(s)), 0) for s in range(120) for name, scorer in scorers.items()]
    second_tries = [answer(f"s{s}", "coin", 1, 5) for s in range(120)]
    post(server.admin, course, *second_tries, *first, answer("s1", "q1", 0))
    report = get(server, course, "question-quality", item="time")
    assert [(q["question"], q["flag"]) for q in report["questions"][:3]] == [
        ("wrong-key", "miskeyed"),
        ("coin", "not_discriminating"),
        ("gift", "too_easy"),
    ]
    assert (report["flagged"], len(report["questions"]), report["questions"][1]["mean_score"]) == (3, 8, 0.5)
    (thin,) = get(server, course, "question-quality", item="parts")["questions"]
    assert (thin["students"], thin["judged"], thin["flag"]) == (1, False, None)
