import random

import pytest

from tests.helpers import answer, assert_same_mastery, mastered, mastery, post, refusal
from tests.server import ok


def listed(server, course, **query):
    return ok(server.admin.get(f"{course}/evidence", params=query))["evidence"]


def test_every_kind_of_record_is_listed_as_sent_in_utc(server, course):
    sent = [
        answer(
            "ada", "q1", 0.5, id="a", at="2026-03-02T10:14:00.000001+01:00", attempt="t1", points=4, hints=2
        ),
        {"id": "b", "student": "bo", "item": "add", "state": "F", "at": "2026-03-02T09:00:00Z"},
        {
            "id": "c",
            "student": "bo",
            "item": "time",
            "likelihood": {"E": 7, "F": 5, "A": 2, "N": 0},
            "at": "2026-03-02T09:00:00Z",
        },
    ]
    assert post(server.admin, course, *sent) == {"accepted": 3, "duplicates": 0, "held": 0}
    assert listed(server, course) == [sent[0] | {"at": "2026-03-02T09:14:00.000001Z"}, *sent[1:]]
    assert listed(server, course, student="bo") == sent[1:]


def test_overlapping_batches_store_each_record_once(server, course):
    a, b, c = (answer("ada", "q1", 1, id=name) for name in "abc")
    post(server.admin, course, a, b)
    assert post(server.admin, course, b, c, c) == {"accepted": 1, "duplicates": 2, "held": 0}
    assert [record["id"] for record in listed(server, course)] == ["a", "b", "c"]


def test_records_without_id_or_time_all_count_in_the_order_given(server, course):
    scores = [0, 0, 0, 1, 1]
    post(server.admin, course, *(answer("ada", "q1", score) for score in scores))
    times = sorted(record["at"] for record in listed(server, course, student="ada"))
    assert len(set(times)) == len(scores)
    post(server.admin, course, *(answer("bo", "q1", s, at=at) for at, s in zip(times, scores, strict=True)))
    assert_same_mastery(mastery(server.admin, course, "ada"), mastery(server.admin, course, "bo"))
    first = listed(server, course, student="ada")[0]
    assert server.admin.delete(f"{course}/evidence/{first['id']}").status_code == 204


@pytest.mark.parametrize(
    ("bad", "status"),
    [
        (answer("ada", "q1", 0, id="a"), 409),
        (answer("ada", "q1", 1, 0, id="a"), 409),
        (answer("ada", "q1", 0, id="b"), 409),
        ({"student": "ada", "item": "ghost", "score": 1}, 422),
        (answer("ada", "q1", 1.5), 422),
        (answer("ada", "q1", True), 422),
        (answer("..", "q1", 1), 422),
        (answer("ada", "q1", 1, at="2026-03-02T09:00:00"), 422),
        (answer("ada", "q1", 1, at=1772442000), 422),
        (answer("ada", "q1", 1, time="2026-03-02T09:00:00Z"), 422),
        ({"student": "ada", "question": "q1", "state": "E"}, 422),
        ({"student": "ada", "item": "add", "state": "E", "score": 1}, 422),
        ({"student": "ada", "item": "add", "likelihood": dict.fromkeys("EFAN", 0)}, 422),
        ({"student": "ada", "score": 1}, 422),
    ],
)
def test_one_bad_record_refuses_the_batch_by_its_place(server, course, bad, status):
    post(server.admin, course, answer("ada", "q1", 1, id="a"))
    response = server.admin.post(
        f"{course}/evidence", json={"evidence": [answer("bo", "q7", 1, id="b"), bad]}
    )
    assert "evidence[1]" in refusal(response, status)
    assert len(listed(server, course)) == 1
    assert refusal(server.admin.get(f"{course}/students/bo/mastery"), 404)


def test_ten_thousand_records_are_the_limit(server, course):
    records = [answer("ada", "q1", n % 2) for n in range(10_000)]
    assert "10000" in refusal(
        server.admin.post(f"{course}/evidence", json={"evidence": [*records, records[0]]}), 422
    )
    assert (
        post(server.admin, course, *records, mastery=True)["mastery"]["ada"]["items"]["parts"]["evidence"]
        == 10_000
    )


def test_a_held_record_counts_from_the_moment_it_is_mapped(server, course):
    receipt = post(server.admin, course, answer("ada", "new", 1, 0), answer("bo", "q1", 1, 0), mastery=True)
    assert (receipt["accepted"], receipt["held"]) == (1, 1)
    assert mastered(receipt["mastery"]["ada"]["items"]["parts"]) == pytest.approx(0.5)
    ok(server.admin.post(f"{course}/questions", json={"questions": [{"id": "new", "items": ["parts"]}]}))
    assert_same_mastery(mastery(server.admin, course, "ada"), receipt["mastery"]["bo"]["items"])


def test_a_resend_undoes_neither_a_correction_nor_a_void(server, course):
    sent = [
        answer("ada", "q1", 0, 0, id="a"),
        answer("ada", "q1", 0, 1, id="b"),
        answer("ada", "q2", 0, 2, id="c"),
    ]
    post(server.admin, course, *sent, mastery=True)
    assert ok(server.admin.put(f"{course}/evidence/a", json=answer("ada", "q1", 1)))["at"] == sent[0]["at"]
    ok(server.admin.delete(f"{course}/evidence/c"))
    assert post(server.admin, course, *sent)["duplicates"] == 3
    post(server.admin, course, answer("bo", "q1", 1, 0), answer("bo", "q1", 0, 1))
    assert_same_mastery(mastery(server.admin, course, "ada"), mastery(server.admin, course, "bo"))
    for gone in ("c", "never"):
        assert refusal(server.admin.delete(f"{course}/evidence/{gone}"), 404)
        assert refusal(server.admin.put(f"{course}/evidence/{gone}", json=answer("ada", "q1", 1)), 404)


def test_a_correction_can_move_a_record_to_another_student(server, course):
    before = post(server.admin, course, answer("ada", "q1", 1, id="a"), mastery=True)["mastery"]["ada"][
        "items"
    ]
    ok(server.admin.put(f"{course}/evidence/a", json=answer("bo", "q1", 1)))
    assert_same_mastery(mastery(server.admin, course, "bo"), before)
    assert mastery(server.admin, course, "ada")["parts"]["evidence"] == 0


def test_arrival_order_and_batching_do_not_matter(server, course):
    chance = random.Random(1)
    drawn = [
        (chance.choice(["q1", "q2", "q3", "held"]), chance.random(), minute // 2) for minute in range(120)
    ]
    post(server.admin, course, *(answer("at-once", *record) for record in drawn))
    for student, order in (("in-order", drawn), ("shuffled", chance.sample(drawn, len(drawn)))):
        for start, end in zip([0, 4, 50, 51, 54], [4, 50, 51, 54, 120], strict=True):
            post(
                server.admin, course, *(answer(student, *record) for record in order[start:end]), mastery=True
            )
        assert_same_mastery(mastery(server.admin, course, student), mastery(server.admin, course, "at-once"))
