"""What Open edX and H5P really send: totals beside their parts, and answers without a mark."""

import json

import pytest

from app.intake.inbox.reading import read_inbox
from tests.data import data_path
from tests.intake.xapi.statements import answered

CONTENT = "https://h5p.example.org/embed/4"
VIDEO_SET, SUMMARY = (f"{CONTENT}?subContentId={name}" for name in ("set", "summary"))


def h5p(question, parent, raw, maximum=1, second=0):
    context = {"contextActivities": {"parent": [{"id": parent, "objectType": "Activity"}]}} if parent else {}
    result = {"score": {"min": 0, "max": maximum, "raw": raw}}
    return answered(
        question=question, context=context, result=result, timestamp=f"2026-03-02T09:14:{second:02}Z"
    )


def batches(statements, how):
    alone = [[statement] for statement in statements]
    return {"together": [statements], "alone": alone, "reversed": alone[::-1]}[how]


@pytest.mark.parametrize("how", ["together", "alone", "reversed"])
def test_only_the_parts_of_an_open_edx_problem_count(school, how):
    statements = json.loads(data_path("lms-fixtures/openedx-on-the-wire.json").read_text())
    school.map({statements[0]["object"]["id"]: "a"})
    for batch in 2 * batches(statements, how):
        school.feed(*batch)
    assert sorted(record["id"] for record in school.records()) == sorted(s["id"] for s in statements[1:])
    assert school.read(read_inbox, school.pk).counting == 3


@pytest.mark.parametrize("how", ["together", "alone", "reversed"])
def test_only_the_questions_of_nested_h5p_sets_count_and_a_mapping_covers_every_level(school, how):
    statements = [
        h5p(f"{CONTENT}?subContentId=1", SUMMARY, 1, second=1),
        h5p(f"{CONTENT}?subContentId=2", SUMMARY, 0, second=2),
        h5p(SUMMARY, VIDEO_SET, 1, 2, second=3),
        h5p(f"{CONTENT}?subContentId=3", VIDEO_SET, 3, 4, second=4),
        h5p(VIDEO_SET, CONTENT, 4, 6, second=5),
        h5p(CONTENT, None, 4, 6, second=6),
    ]
    school.map({CONTENT: "a"})
    for batch in batches(statements, how):
        school.feed(*batch)
    assert school.scores() == {"ada@example.org": [1, 0, 0.75]}
    inbox = school.read(read_inbox, school.pk)
    assert (inbox.counting, inbox.waiting) == (3, [])
    assert sorted(record["points"] for record in school.records()) == [1, 1, 4]


def test_a_mapping_on_content_covers_a_set_that_sends_nothing_itself(school):
    school.map({CONTENT: "a"})
    school.feed(h5p(f"{CONTENT}?subContentId=1", VIDEO_SET, 1))
    assert school.read(read_inbox, school.pk).counting == 1


def test_an_unmarked_free_text_is_no_wrong_answer(school):
    school.feed(answered(result={"score": {"max": 1, "scaled": 0}, "response": "my own words"}))
    (arrival,) = school.read(read_inbox, school.pk).arrivals
    assert (school.records(), arrival.outcome) == ([], "ignored")
    assert "without a mark" in arrival.reason


def test_the_inbox_tells_of_one_question_id_under_two_parents(school):
    copied = f"{CONTENT}?subContentId=1"
    school.feed(h5p(copied, SUMMARY, 1), h5p(copied, VIDEO_SET, 0, second=9))
    arrivals = school.read(read_inbox, school.pk).arrivals
    assert [arrival.subject for arrival in arrivals if "two parents" in arrival.reason] == [copied]
