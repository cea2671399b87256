import pytest

from tests.conftest import COURSE
from tests.helpers import answer, assert_same_mastery, mastery, post, refusal
from tests.server import ok


def test_a_course_reads_as_it_was_sent(server, course):
    document = {
        "items": [
            {"id": "z", "prerequisites": ["é/1"], "chapter": "Two"},
            {"id": "é/1", "title": "<b>One</b>", "table": [[0.3, 0.3, 0.2, 0.2]]},
        ],
        "questions": [{"id": "q3", "items": ["z", "é/1"], "text": "Why?"}, {"id": "q0", "items": []}],
        "external_ids": ["https://lms.example/course/view.php?id=2", "a"],
    }
    assert ok(server.admin.get(course)) == COURSE
    assert server.admin.put(course, json=document).status_code == 200
    assert ok(server.admin.get(course)) == document
    ok(server.admin.put(course, json={"items": document["items"]}))
    assert ok(server.admin.get(course)) == document


@pytest.mark.parametrize(
    ("document", "named"),
    [
        (
            {"items": [{"id": "up", "prerequisites": ["down"]}, {"id": "down", "prerequisites": ["up"]}]},
            ["up", "down"],
        ),
        ({"items": [{"id": "loops", "prerequisites": ["ghost"]}]}, ["loops", "ghost"]),
        ({"items": [{"id": "loops", "table": [[0.5, 0.5, 0.5, 0.5]]}]}, ["loops"]),
        ({"items": [{"id": "loops", "table": [[0.5, 0.5], [1]]}]}, ["loops"]),
        ({"items": [{"id": "loops"}, {"id": "loops"}]}, ["loops"]),
        ({"items": [{"id": "loops"}], "questions": [{"id": "q9", "items": ["ghost"]}]}, ["q9", "ghost"]),
        ({"items": [{"id": "loops", "prerequisite": ["a"]}]}, ["items[0].prerequisite"]),
    ],
)
def test_a_bad_course_is_refused_by_name_and_changes_nothing(server, course, document, named):
    detail = refusal(server.admin.put(course, json=document), 422)
    assert all(name in detail for name in named), detail
    assert ok(server.admin.get(course)) == COURSE


def test_evidence_on_a_removed_item_is_held_until_it_returns(server, course):
    records = [{"id": "a", "student": "ada", "item": "time", "score": 1}, answer("ada", "q2", 1, id="b")]
    post(server.admin, course, *records)
    before = mastery(server.admin, course, "ada")
    smaller = ok(server.admin.put(course, json={"items": [{"id": "parts"}]}))
    assert smaller["questions"] == [{"id": "q1", "items": ["parts"]}]
    assert mastery(server.admin, course, "ada")["parts"]["level"] is None
    assert [record["held"] for record in ok(server.admin.get(f"{course}/evidence"))["evidence"]] == [
        True,
        True,
    ]
    assert post(server.admin, course, *records)["duplicates"] == 2
    ok(server.admin.put(course, json={"items": COURSE["items"][::-1]}))
    assert_same_mastery(mastery(server.admin, course, "ada"), before)


def test_an_lms_adds_questions_but_only_a_teacher_remaps_them(server, course, course_id):
    lms = server.client_as("lms", course_id)
    added = {"questions": [{"id": "q4", "items": ["time"]}]}
    ok(lms.post(f"{course}/questions", json=added))
    ok(lms.post(f"{course}/questions", json=added))
    assert ok(lms.get(course))["questions"] == COURSE["questions"] + added["questions"]
    remapped = {"questions": [{"id": "q1", "items": ["time"]}]}
    assert "q1" in refusal(lms.post(f"{course}/questions", json=remapped), 403)
    ok(server.client_as("teacher", course_id).post(f"{course}/questions", json=remapped))
    assert ok(lms.get(f"{course}/questions"))["questions"][0]["items"] == ["time"]


def test_an_item_that_is_removed_and_added_back_has_its_mappings_again(server, course):
    smaller = [item for item in COURSE["items"] if item["id"] not in ("compare", "problems")]
    ok(server.admin.put(course, json={"title": "Fractions", "items": smaller}))
    for _ in range(2):
        shown = ok(server.admin.put(course, json=ok(server.admin.get(course))))
    assert shown["questions"] == [{"id": "q1", "items": ["parts"]}, {"id": "q3", "items": ["add"]}]
    assert ok(server.admin.put(course, json=shown | {"items": COURSE["items"]})) == COURSE
    fewer = COURSE | {"questions": [{"id": "q3", "items": ["add"]}]}
    assert ok(server.admin.put(course, json=fewer)) == fewer


def test_links_stated_figures_and_the_calibration_mode_outlast_a_sheet_and_a_copy(server, course, course_id):
    document = {
        "items": [{"id": "a", "resources": [{"title": "Video", "url": "https://example.org/é?a=1"}]}],
        "questions": [{"id": "q", "items": ["a"], "difficulty": 0.8, "guess": 0}],
        "calibration": "manual",
    }
    assert ok(server.admin.put(course, json=document)) == document
    ok(server.admin.post(f"{course}/file", files={"file": server.admin.get(f"{course}/file").content}))
    ok(server.admin.post(f"{course}/questions", json={"questions": [{"id": "q", "items": ["a"]}]}))
    assert ok(server.admin.post(f"{course}/copy", json={"id": f"{course_id}-2"})) == document
    cleared = {"questions": [{"id": "q", "items": ["a"], "guess": None}]}
    assert refusal(server.client_as("lms", course_id).post(f"{course}/questions", json=cleared), 403)
    ok(server.admin.post(f"{course}/questions", json=cleared))
    assert ok(server.admin.get(course))["questions"] == [{"id": "q", "items": ["a"], "difficulty": 0.8}]
    for url in ("javascript:alert(1)", "//example.org", " https://example.org", "https://", "https://a\n"):
        item = {"id": "a", "resources": [{"title": "x", "url": url}]}
        assert "resources[0].url" in refusal(server.admin.put(course, json={"items": [item]}), 422)
