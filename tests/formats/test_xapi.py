import json
from datetime import UTC, datetime, timedelta

import pytest

from app.formats.errors import FormatError
from app.formats.xapi import Answered, Unused, Void, read_statement, read_statements
from tests.data import ROOT, data_path

SAMPLES = ROOT / "tests" / "samples"


def statements(path):
    body = json.loads(path.read_text(encoding="utf-8"))
    return body if isinstance(body, list) else [body]


def answered(**changes):
    return {
        "actor": {"name": "Ada Quill", "mbox": "mailto:Ada@Example.org"},
        "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
        "object": {"id": "https://quiz.example.org/q?id=1"},
        "result": {"success": True},
        "timestamp": "2026-03-02T09:14:07Z",
    } | changes


@pytest.mark.parametrize(
    "name", ["h5p", "moodle-before-4.8", "moodle-current", "openedx-batch", "openedx-put", "voiding"]
)
def test_samples_give_their_records(name):
    expected = json.loads((SAMPLES / f"xapi-{name}.expected.json").read_text(encoding="utf-8"))
    read = [read_statement(statement) for statement in statements(SAMPLES / f"xapi-{name}.json")]
    voided = {entry.target for entry in read if isinstance(entry, Void)}
    answers = [entry for entry in read if isinstance(entry, Answered) and entry.id not in voided]

    assert len(answers) == len(expected["records"])
    for answer, record in zip(answers, expected["records"], strict=True):
        assert (answer.student, answer.question, answer.score) == tuple(record.values())[:3]
        assert abs(answer.at - datetime.fromisoformat(record["time"])) < timedelta(milliseconds=1)
        assert answer.course == expected["course"]
    assert not any(entry.rejected for entry in read if isinstance(entry, Unused))


def test_moodles_own_fixtures():
    folder = data_path("lms-fixtures/logstore_xapi")
    defaults = json.loads((folder / "_common-defaults.json").read_text())
    marked = set()
    for path in folder.glob("[!_]*.json"):
        for statement in statements(path):
            read = read_statement(defaults | statement)
            assert read.course.startswith("http://www.example.org/course/view.php?id=")
            if isinstance(read, Answered):
                assert (read.student, read.score, read.parent) == ("http://www.example.org|1", 1.0, None)
                assert read.at == datetime(2015, 6, 10, 14, 31, 41, tzinfo=UTC)
                marked.add(path.stem.rpartition(".")[2].removesuffix("_withchoices"))
            else:
                assert not read.rejected
    kinds = {"multichoice", "multichoiceset", "truefalse", "gapselect", "match", "randomsamatch", "numerical"}
    assert marked == kinds


def test_open_edxs_own_fixtures():
    scores = {}
    for path in data_path("lms-fixtures/openedx-xapi").glob("*.json"):
        answers = [read for s in statements(path) if isinstance(read := read_statement(s), Answered)]
        for answer in answers:
            assert answer.course == "http://localhost:18000/course/course-v1:edX+DemoX+Demo_Course"
            assert answer.parent == (answer.question[:-4] if len(answers) > 1 else None)
        if answers:
            scores[path.stem.removeprefix("problem_check")] = [answer.score for answer in answers]
    assert scores == {
        "(server)": [0],
        "(server)_no_response_type": [0],
        "(server,string_anwers)": [0],
        "(server,unsupported_responsetype)": [0],
        "(server).list_answers": [0, 0, 1, 1],
        "(server,multiple_questions,correct)": [1, 1, 1],
        "(server,multiple_questions,incorrect)": [0, 0, 0],
        "(server,multiple_questions,partial_correct)": [1, 1, 0],
    }


@pytest.mark.parametrize(
    ("result", "score"),
    [
        ({"score": {"raw": 50, "min": 0, "max": 100, "scaled": 0.0}}, 0.5),
        ({"score": {"raw": 0, "min": -1, "max": 3}}, 0.25),
        ({"score": {"raw": 20, "max": 1}}, 1),
        ({"score": {"raw": 3, "scaled": 0.75}, "success": False}, 0.75),
        ({"score": {"scaled": -0.5}}, 0),
        ({"score": {"raw": 0, "max": 2}, "response": ""}, 0),
        ({"score": {"raw": "1.00000", "max": "4"}}, 0.25),
        ({"success": False}, 0),
    ],
)
def test_score(result, score):
    assert read_statement(answered(result=result)).score == score


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"id": "7"}, "UUID"),
        ({"verb": "answered"}, "verb"),
        ({"object": {}}, "object id"),
        ({"actor": {"name": "Ada Quill"}}, "actor"),
        ({"timestamp": "yesterday"}, "timestamp"),
        ({"timestamp": "0001-01-01T00:00:00+14:00"}, "timestamp"),
        ({"result": {"success": "false"}}, "success"),
        ({"result": {"score": {"raw": "Ada Quill", "max": 1}}}, "raw"),
        ({"verb": {"id": "http://adlnet.gov/expapi/verbs/voided"}}, "StatementRef"),
    ],
)
def test_a_faulty_statement_is_rejected_with_its_cause_and_no_name(changes, cause):
    read = read_statement(answered(**changes))
    assert read.rejected
    assert cause in read.reason
    assert "Quill" not in repr(read)


def test_a_resend_without_an_id_gets_the_same_one():
    first = read_statement(answered()).id
    resent = answered(timestamp="2026-03-02T10:14:07.000+01:00", context={"registration": "new"})
    assert read_statement(resent).id == first
    assert read_statement(answered(timestamp="2026-03-02T09:14:08Z")).id != first
    attempt = {"id": "https://a/2", "definition": {"type": "http://adlnet.gov/expapi/activities/attempt"}}
    assert read_statement(answered(context={"contextActivities": {"parent": attempt}})).id != first


def test_derived_ids_never_change():
    assert read_statement(answered()).id == "14f74d30-5a53-5ac9-a8a4-2b62fb646049"


def test_answers_with_neither_id_nor_time_all_count():
    assert read_statement(answered(timestamp=None)).id != read_statement(answered(timestamp=None)).id


def test_wording_loses_its_markup_but_not_its_inequalities():
    definition = {"description": {"en": '<p class="x">Is a<b and b &gt; c?</p>'}}
    assert (
        read_statement(answered(object={"id": "q:1", "definition": definition})).text == "Is a<b and b > c?"
    )


@pytest.mark.parametrize("body", [None, 7, "text", [{}] * 50_001], ids=["null", "number", "text", "long"])
def test_bodies_that_are_no_batch(body):
    with pytest.raises(FormatError):
        read_statements(body)
