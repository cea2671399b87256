from tests.helpers import answer, assert_same_mastery, mastery, post, refusal
from tests.server import ok


def families(server, course):
    return {s["id"]: s["aliases"] for s in ok(server.admin.get(f"{course}/students"))["students"]}


def join(server, course, student, *aliases):
    return ok(server.admin.post(f"{course}/students/{student}/aliases", json={"aliases": aliases}))


def test_a_merge_equals_one_id_all_along_and_can_be_undone(server, course):
    history = [
        ("17", "q1", 0, 0),
        ("ada", "q1", 1, 1),
        ("17", "q3", 1, 1),
        ("17", "q1", 1, 2),
        ("ada", "q2", 0, 3),
    ]
    apart = post(server.admin, course, *(answer(*record) for record in history), mastery=True)["mastery"]
    post(server.admin, course, *(answer("one-id", *record[1:]) for record in history))
    join(server, course, "ada", "17")
    for name in ("ada", "17"):
        assert_same_mastery(mastery(server.admin, course, name), mastery(server.admin, course, "one-id"))
    assert [s["student"] for s in ok(server.admin.get(f"{course}/mastery"))["students"]] == ["ada", "one-id"]
    post(server.admin, course, answer("17", "q2", 1, 9, id="later"), answer("one-id", "q2", 1, 9))
    assert_same_mastery(mastery(server.admin, course, "ada"), mastery(server.admin, course, "one-id"))
    ok(server.admin.delete(f"{course}/evidence/later"))
    ok(server.admin.delete(f"{course}/students/ada/aliases/17"))
    for name in ("ada", "17"):
        assert_same_mastery(mastery(server.admin, course, name), apart[name]["items"])


def test_undoing_a_merge_of_two_families_restores_both(server, course):
    join(server, course, "a", "a2")
    join(server, course, "b", "b2")
    join(server, course, "a", "b")
    join(server, course, "b2", "a")
    assert families(server, course) == {"a": ["a2", "b", "b2"]}
    ok(server.admin.delete(f"{course}/students/a/aliases/b"))
    assert families(server, course) == {"a": ["a2"], "b": ["b2"]}
    assert refusal(server.admin.delete(f"{course}/students/a/aliases/b2"), 404)


def test_a_student_with_a_profile_appears_before_their_first_answer(server, course):
    ok(server.admin.put(f"{course}/students/17", json={"display_name": "Ada", "section": "9B"}))
    assert join(server, course, "ada", "17") == {
        "id": "ada",
        "display_name": "Ada",
        "section": "9B",
        "aliases": ["17"],
        "active": True,
        "left_at": None,
        "past_sections": [],
    }
    assert mastery(server.admin, course, "ada")["parts"]["level"] is None
    assert len(ok(server.admin.get(f"{course}/mastery?section=9B"))["students"]) == 1
    assert ok(server.admin.get(f"{course}/mastery?section=9A"))["students"] == []
