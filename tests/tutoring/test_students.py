"""Advice for one student, through a real server."""

import pytest

from tests.helpers import answer, assert_same_mastery, mastered, mastery, post, refusal
from tests.server import ok, segment


def on_item(student, item, score, times=1):
    return [{"student": student, "item": item, "score": score}] * times


def get(server, course, path, **query):
    return ok(server.admin.get(f"{course}/students/ada/{path}", params=query))


def ask(server, course, student="ada", **body):
    return ok(server.admin.post(f"{course}/students/{student}/next", json=body))


def test_an_lms_key_reads_one_student_and_nothing_of_the_class(server, course, course_id):
    post(server.admin, course, answer("ada", "q1", 1))
    lms, teacher = server.client_as("lms", course_id), server.client_as("teacher", course_id)
    stranger = server.client_as("teacher", "another-course")
    own = ["predictions", "next-steps", "items/add/gap", "mastery/as-of?at=2026-03-02"]
    own += ["history", "items/add/history", "items/add/explanation"]
    paths = {f"students/ada/{path}": True for path in own}
    paths |= dict.fromkeys(["distributions", "reteach", "groups", "needs-help", "question-quality"], False)
    for path, open_to_lms in paths.items():
        codes = [c.get(f"{course}/{path}").status_code for c in (server.anonymous, stranger, teacher, lms)]
        assert codes == [401, 404, 200, 200 if open_to_lms else 403], path
    codes = [c.post(f"{course}/students/ada/next").status_code for c in (server.anonymous, stranger, lms)]
    assert codes == [401, 404, 200]


def test_predictions_are_what_replay_expects_of_the_next_answer(server, course):
    past = [answer("ada", "q1", 1, 0), answer("ada", "q1", 0.5, 1), answer("ada", "q2", 0, 2)]
    post(server.admin, course, *past)
    found = get(server, course, "predictions")["predictions"]
    assert [(p["question"], p["assessed"], p["inferred"]) for p in found] == [
        ("q1", True, False),
        ("q2", True, False),
        ("q3", False, True),
    ]
    body = {"evidence": past + [answer("ada", p["question"], 1, 9) for p in found]}
    replayed = ok(server.admin.post(f"{course}/replay", json=body))["predictions"][3:]
    assert [p["p_correct"] for p in found] == pytest.approx(replayed, abs=1e-9)
    assert ask(server, course, candidates=["q3"], at=past[-1]["at"])["p_correct"] == pytest.approx(
        replayed[2], abs=1e-9
    )


def test_predictions_can_be_filtered_and_paged(server, course):
    post(server.admin, course, answer("ada", "q1", 1))

    def names(**query):
        reply = get(server, course, "predictions", **query)
        return [p["question"] for p in reply["predictions"]], reply["next"]

    assert names(item="compare") == (["q2", "q3"], None)
    assert names(question=["q3", "q1"]) == (["q1", "q3"], None)
    assert names(limit=2) == (["q1", "q2"], "q2")
    assert names(limit=2, after="q2") == (["q3"], None)
    assert "'q9'" in refusal(server.admin.get(f"{course}/students/ada/predictions?question=q9"), 422)
    assert "cursor" in refusal(server.admin.get(f"{course}/students/ada/predictions?after=q9"), 422)
    assert "'sums'" in refusal(server.admin.get(f"{course}/students/ada/predictions?item=sums"), 404)
    assert "'bo'" in refusal(server.admin.get(f"{course}/students/bo/predictions"), 404)


def test_next_serves_a_new_student_and_stores_nothing(server, course):
    reply = ask(server, course, "new", exclude=["q2", "q3"])
    assert (reply["question"], reply["items"], reply["done"]) == ("q1", ["parts"], False)
    assert reply["p_correct"] == pytest.approx((0.93 + 0.75 + 0.40 + 0.15) / 4)
    assert ok(server.admin.get(f"{course}/students"))["students"] == []


def test_next_obeys_candidates_and_exclude(server, course):
    assert ask(server, course, candidates=["q2", "q3"], exclude=["q2", "never-heard-of"])["question"] == "q3"
    for body in ({"candidates": []}, {"exclude": ["q1", "q2", "q3"], "purpose": "practise"}):
        reply = ask(server, course, **body)
        assert (reply["question"], reply["items"], reply["p_correct"], reply["done"]) == (
            None,
            [],
            None,
            True,
        )
    path = f"{course}/students/ada/next"
    assert "'q9'" in refusal(server.admin.post(path, json={"candidates": ["q1", "q9"]}), 422)
    assert "purpose" in refusal(server.admin.post(path, json={"purpose": "play"}), 422)


def test_assessing_asks_each_question_once_and_ends(server, course):
    asked = []
    while not (reply := ask(server, course))["done"] and len(asked) < 9:
        asked.append(reply["question"])
        post(server.admin, course, answer("ada", reply["question"], 0))
    assert sorted(asked) == ["q1", "q2", "q3"]
    assert "just been answered" in reply["reason"]


def test_next_steps_follow_the_prerequisites(server, course):
    post(server.admin, course, *on_item("ada", "parts", 1, 5), *on_item("ada", "add", 0, 5))
    steps = get(server, course, "next-steps")
    ready = [step["item"] for step in steps["ready"]]
    assert (ready[0], ready[-1]) == ("add", "time")
    assert "problems" not in ready and "parts" not in ready
    (gap,) = steps["gaps"]
    assert (gap["item"], gap["prerequisites"]) == ("add", [])
    assert "prerequisites are secure" in gap["summary"]


def test_a_failure_is_traced_to_the_weak_prerequisite(server, course):
    records = on_item("ada", "compare", 1, 5) + on_item("ada", "add", 0, 4) + on_item("ada", "problems", 0, 3)
    post(server.admin, course, *records)
    first = get(server, course, "items/problems/gap")["prerequisites"][0]
    assert (first["item"], first["standing"], first["inferred"]) == ("add", "weak", False)


def test_an_inferred_prerequisite_is_labelled_and_never_called_weak(server, course):
    post(server.admin, course, *on_item("ada", "add", 0, 8), *on_item("ada", "compare", 0, 8))
    assert mastered(mastery(server.admin, course, "ada")["parts"]) < 0.3
    steps = get(server, course, "next-steps")
    assert {gap["item"] for gap in steps["gaps"]} == {"add", "compare"}
    (suspect,) = steps["gaps"][0]["prerequisites"]
    assert (suspect["item"], suspect["standing"], suspect["inferred"]) == ("parts", "not_assessed", True)
    assert "inferred" in suspect["reason"] and "weak" not in suspect["reason"]


def test_an_explanation_traces_a_figure_to_its_evidence(server, course):
    own = [answer("ada", "q2", 1, 1, id="a"), answer("ada", "q3", 0.5, 2, id="b")]
    around = [answer("ada", "q1", 0, minute, id=f"p{minute}") for minute in (3, 4, 5)]
    ok(
        server.admin.post(
            f"{course}/questions", json={"questions": [{"id": "q2", "items": ["compare"], "text": "½ or ⅓?"}]}
        )
    )
    post(server.admin, course, *own, *around, answer("ada", "unmapped", 0), *on_item("ada", "time", 1))
    told = get(server, course, "items/compare/explanation")
    assert [(r["id"], r["score"], r["text"]) for r in told["records"]] == [
        ("b", 0.5, None),
        ("a", 1, "½ or ⅓?"),
    ]
    assert told["mastered"] == pytest.approx(mastered(mastery(server.admin, course, "ada")["compare"]))
    steps = (
        "prior",
        "moved_by_own",
        "moved_by_related",
        "moved_by_ability",
        "moved_by_class",
        "moved_by_time",
    )
    assert sum(told[step] for step in steps) == pytest.approx(told["mastered"])
    assert [(i["item"], i["relation"]) for i in told["influences"]] == [
        ("parts", "prerequisite"),
        ("add", "related"),
    ]
    assert "2 answers scoring 75%" in told["summary"] and "Related items lowered it" in told["summary"]

    first = get(server, course, "items/compare/explanation", limit=1)
    assert get(server, course, "items/compare/explanation", after=first["next"])["records"][0]["id"] == "a"

    for record in around:
        ok(server.admin.delete(f"{course}/evidence/{record['id']}"))
    without = mastered(mastery(server.admin, course, "ada")["compare"])
    assert told["influences"][0]["moved"] == pytest.approx(told["mastered"] - without, abs=1e-9)


def test_history_and_past_mastery_equal_what_was_shown_at_the_time(server, course):
    shown = []
    for minute, (question, score) in enumerate([("q2", 0), ("q1", 1), ("q3", 1), ("q2", 1)]):
        post(server.admin, course, answer("ada", question, score, minute))
        shown.append(mastery(server.admin, course, "ada"))
    points = get(server, course, "items/compare/history")["points"]
    assert [point["own"] for point in points] == [True, False, True, True]
    for point, then in zip(points, shown, strict=True):
        assert point["mastered"] == pytest.approx(mastered(then["compare"]), abs=1e-9)
        assert_same_mastery(get(server, course, "mastery/as-of", at=point["at"])["items"], then)
    assert_same_mastery(get(server, course, "mastery/as-of", at="2026-03-02")["items"], shown[-1])
    assert not any(
        c["evidence"] for c in get(server, course, "mastery/as-of", at="2026-03-01")["items"].values()
    )
    thinned = get(server, course, "history", points=2)["points"]
    assert [(p["at"], p["not_assessed"]) for p in thinned] == [(points[0]["at"], 4), (points[-1]["at"], 2)]
    for bad in ("2026-13-01", "2026-03-02T09:00:00", "1772442840", "yesterday"):
        assert "at" in refusal(server.admin.get(f"{course}/students/ada/mastery/as-of?at={bad}"), 422)


def test_odd_ids_in_a_course_without_questions(server, course_id):
    course, item, student = f"/v1/courses/{course_id}", "https://例.org/a/b?c", "a/b c"
    ok(server.admin.put(course, json={"items": [{"id": item}]}))
    post(server.admin, course, answer(student, "held", 1))
    own = f"{course}/students/{segment(student)}"
    for standing, records in (
        ("not_assessed", []),
        ("secure", [{"student": student, "item": item, "state": "E"}]),
    ):
        post(server.admin, course, *records)
        assert ok(server.admin.get(f"{own}/items/{segment(item)}/explanation"))["standing"] == standing
        assert len(ok(server.admin.get(f"{own}/items/{segment(item)}/history"))["points"]) == len(records)
        assert len(ok(server.admin.get(f"{own}/history"))["points"]) == len(records)
        assert ok(server.admin.get(f"{own}/next-steps"))["ready_count"] == 1 - len(records)
        assert ok(server.admin.get(f"{own}/predictions"))["predictions"] == []
        for purpose in ("assess", "practise"):
            assert ok(server.admin.post(f"{own}/next", json={"purpose": purpose}))["done"]
        assert ok(server.admin.get(f"{course}/question-quality"))["questions"] == []
