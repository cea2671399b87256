"""Renaming an item, results held on removed items, and deleting a question."""

from tests.conftest import COURSE
from tests.helpers import answer, assert_same_mastery, mastery, post, refusal
from tests.server import ok, segment

RECORDS = [{"id": "a", "student": "ada", "item": "compare", "score": 1}, answer("ada", "q2", 1, id="b")]
SHEET = "student,item,score,maximum,time\nada,compare,1,2,2026-03-02T09:00:00Z\n"


def rename(server, course, old, new):
    return server.admin.post(f"{course}/items/{segment(old)}/rename", json={"id": new})


def test_a_renamed_item_keeps_everything_and_its_old_id_still_counts_once(server, course):
    def import_sheet():
        return server.result(server.admin.post(f"{course}/imports", files={"file": ("marks.csv", SHEET)}))

    post(server.admin, course, *RECORDS)
    import_sheet()
    before = mastery(server.admin, course, "ada")
    for old, new in (("compare", "a/b"), ("a/b", "order"), ("a/b", "order")):
        ok(rename(server, course, old, new))
    assert str(ok(server.admin.get(course))) == str(COURSE).replace("compare", "order")
    assert (post(server.admin, course, *RECORDS)["duplicates"], import_sheet()["duplicates"]) == (2, 1)
    before["order"] = before.pop("compare")
    assert_same_mastery(mastery(server.admin, course, "ada"), before)
    post(server.admin, course, {"student": "bo", "item": "compare", "score": 1})
    assert mastery(server.admin, course, "bo")["order"]["evidence"] == 1

    document = ok(server.admin.get(course))
    ok(server.admin.put(course, json=document | {"items": [*document["items"], {"id": "compare"}]}))
    post(server.admin, course, {"student": "ada", "item": "compare", "score": 0})
    counts = {item: cell["evidence"] for item, cell in mastery(server.admin, course, "ada").items()}
    assert (counts["order"], counts["compare"]) == (3, 1)
    assert refusal(rename(server, course, "order", "add"), 409)
    assert refusal(rename(server, course, "never", "add"), 404)


def test_marks_stranded_by_a_sheet_are_listed_and_can_be_moved(server, course):
    post(server.admin, course, *RECORDS, answer("ada", "q3", 1))
    before = mastery(server.admin, course, "ada")
    sheet = server.admin.get(f"{course}/file").content.replace(b"compare", b"order")
    ok(server.admin.post(f"{course}/file", files={"file": sheet}))
    removed = [{"id": "compare", "held": 2, "questions": 2}]
    assert ok(server.admin.get(f"{course}/removed-items"))["items"] == removed
    assert refusal(rename(server, course, "compare", "elsewhere"), 422)
    ok(rename(server, course, "compare", "order"))
    before["order"] = before.pop("compare")
    assert_same_mastery(mastery(server.admin, course, "ada"), before)
    assert ok(server.admin.get(f"{course}/removed-items"))["items"] == []


def test_only_a_question_without_records_can_be_deleted(server, course):
    post(server.admin, course, answer("ada", "q1", 1, id="a"))
    ok(server.admin.delete(f"{course}/evidence/a"))
    assert "has answers" in refusal(server.admin.delete(f"{course}/questions/q1"), 409)
    ok(server.admin.delete(f"{course}/questions/q3"))
    assert refusal(server.admin.delete(f"{course}/questions/q3"), 404)
    assert ok(server.admin.get(course))["questions"] == COURSE["questions"][:2]
    assert post(server.admin, course, answer("ada", "q3", 1))["held"] == 1
