import pytest

from tests.helpers import answer, mastery, post, refusal
from tests.server import ok

NEXT_YEAR = {
    "items": [
        {"id": "parts"},
        {"id": "compare"},
        {"id": "add"},
        {"id": "time", "title": "Speed"},
        {"id": "ratio"},
    ],
    # Next year's q2 is another question under the same id.
    "questions": [{"id": "q1", "items": ["parts"]}, {"id": "q2", "items": ["ratio"]}],
}


@pytest.fixture
def years(server, course, course_id):
    document = ok(server.admin.get(course))
    document["items"][-1]["title"] = "Telling the time"
    ok(server.admin.put(course, json=document))
    ok(server.admin.put(f"{course}-next", json=NEXT_YEAR))
    for student, section in (("ada", "8A"), ("bo", "8A"), ("cy", "8B"), ("di", "8A")):
        ok(
            server.admin.put(
                f"{course}/students/{student}", json={"display_name": student.title(), "section": section}
            )
        )
        post(server.admin, course, answer(student, "q1", 1, 0))
    ok(server.admin.post(f"{course}/students/ada/aliases", json={"aliases": ["17"]}))
    ok(server.admin.put(f"{course}/students/di", json={"active": False}))
    return course, f"{course}-next", f"{course_id}-next"


def test_a_cohort_takes_its_evidence_on_shared_items_once(server, years):
    old, new, to = years
    post(
        server.admin,
        old,
        answer("17", "q2", 0, 1),
        answer("ada", "q3", 0.5, 2, points=4),
        answer("ada", "unmapped", 1, 3),
        answer("ada", "q1", 0, 4, id="voided"),
        {"student": "ada", "item": "time", "state": "E"},
        {"student": "ada", "item": "problems", "score": 1},
    )
    ok(server.admin.delete(f"{old}/evidence/voided"))
    ok(server.admin.put(f"{new}/students/bo", json={"display_name": "Another Child"}))
    before, move = ok(server.admin.get(f"{old}/evidence")), {"to": to, "sections": {"8A": "9A"}}

    preview = server.result(server.admin.post(f"{old}/cohort-moves", json=move | {"dry_run": True}))
    assert ok(server.admin.get(f"{new}/evidence"))["evidence"] == []
    for _ in range(2):
        assert server.result(server.admin.post(f"{old}/cohort-moves", json=move)) == preview | {
            "dry_run": False
        }
    assert (preview["students"], preview["records"], preview["other_records"]) == (1, 3, 3)
    assert (preview["unlike_items"], [entry["student"] for entry in preview["skipped"]]) == (["time"], ["bo"])

    moved = ok(server.admin.get(f"{new}/evidence"))["evidence"]
    assert [(r.get("question") or r["item"], r["score"], r.get("points"), r["at"][14:16]) for r in moved] == [
        ("q1", 1, None, "00"),
        ("compare", 0, None, "01"),
        ("compare", 0.5, 2, "02"),
        ("add", 0.5, 2, "02"),
    ]
    students = ok(server.admin.get(f"{new}/students"))["students"]
    assert [(s["display_name"], s["section"], s["aliases"]) for s in students] == [
        ("Ada", "9A", ["17"]),
        ("Another Child", None, []),
    ]
    assert mastery(server.admin, new, "17")["ratio"]["evidence"] == 0
    assert ok(server.admin.get(f"{old}/evidence")) == before


def test_only_a_teacher_of_both_moves_a_cohort_and_only_their_own_sections(server, years, course_id):
    old, new, to = years
    assert refusal(server.client_as("teacher", course_id).post(f"{old}/cohort-moves", json={"to": to}), 404)
    wanted = {"name": "Kim", "role": "teacher", "courses": [course_id, to], "sections": ["8B", "9B"]}
    kim = server.client(ok(server.admin.post("/v1/keys", json=wanted))["key"])
    assert refusal(kim.post(f"{old}/cohort-moves", json={"to": to, "sections": {"8A": "9B"}}), 422)
    assert refusal(kim.post(f"{old}/cohort-moves", json={"to": to, "sections": {"8B": "9A"}}), 403)
    assert server.result(kim.post(f"{old}/cohort-moves", json={"to": to}))["students"] == 1
    assert [student["id"] for student in ok(server.admin.get(f"{new}/students"))["students"]] == ["cy"]
