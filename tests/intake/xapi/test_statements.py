import json
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from tincan import RemoteLRS, Statement

from tests.conftest import COURSE
from tests.data import data_path
from tests.formats.test_setup_fuzz import with_odd_value
from tests.intake.xapi.statements import answered, sample, send, stored, voiding
from tests.server import ok, segment


@pytest.fixture
def key(server, course, course_id):
    return server.new_key("lms", course_id)


@pytest.fixture
def lms(server, key):
    return server.client(key)


def inbox(server, course):
    return ok(server.admin.get(f"{course}/inbox"))


def new_course(server, *external_ids):
    name = f"c-{uuid.uuid4().hex[:12]}"
    ok(server.admin.put(f"/v1/courses/{name}", json=COURSE | {"external_ids": external_ids}))
    return name, f"/v1/courses/{name}"


@pytest.mark.parametrize("name", ["h5p", "moodle-before-4.8", "moodle-current", "openedx-batch", "voiding"])
def test_samples_give_their_records_however_often_they_are_sent(server, course, key, name):
    batch, expected = sample(f"xapi-{name}.json"), sample(f"xapi-{name}.expected.json")["records"]
    for _ in range(2):
        reply = server.anonymous.post("/xapi/statements", json=batch, auth=("moodle", key))
        assert (reply.status_code, reply.headers["X-Experience-API-Version"]) == (200, "1.0.3")
        ids = [str(uuid.UUID(given)) for given in reply.json()]
        assert ids == [statement.get("id", given) for statement, given in zip(batch, ids, strict=True)]
        for record, wanted in zip(stored(server, course), expected, strict=True):
            assert (record["student"], record["question"], record["score"]) == tuple(wanted.values())[:3]
            gap = datetime.fromisoformat(record["at"]) - datetime.fromisoformat(wanted["time"])
            assert abs(gap) < timedelta(milliseconds=1)


def test_open_edxs_own_client(server, course, key):
    basic = RemoteLRS(endpoint=f"{server.url}/xapi", version="1.0.1", username="edx", password=key)
    bearer = RemoteLRS(endpoint=f"{server.url}/xapi/", auth=f"Bearer {key}")
    assert basic.about().content.version == ["1.0.3"]

    single = Statement(sample("xapi-openedx-put.json"))
    assert basic.save_statement(single).response.status == 204
    assert bearer.save_statement(single).response.status == 204
    single.result.score.raw = 0
    assert basic.save_statement(single).response.status == 409

    # The library sends a total's GroupActivity as a plain Activity.
    sent = json.dumps(sample("xapi-openedx-batch.json")).replace("GroupActivity", "Activity")
    batch = list(map(Statement, json.loads(sent)))
    unnamed = Statement(answered(id=None))
    assert bearer.save_statements([*batch, unnamed]).success
    expected = [(r["question"], r["score"]) for r in sample("xapi-openedx-batch.expected.json")["records"]]
    assert [(r["question"], r["score"]) for r in stored(server, course)] == [*expected, ("q1", 1)]


def test_a_sender_of_version_two_is_answered_in_it(server, course, lms):
    header = {"X-Experience-API-Version": "2.0.0"}
    reply = lms.post("/xapi/statements", json=answered(), headers=header)
    assert (reply.status_code, reply.headers["X-Experience-API-Version"]) == (200, "2.0.0")
    assert ok(lms.get("/xapi/about", headers=header))["version"] == ["1.0.3", "2.0.0"]
    assert len(stored(server, course)) == 1


# Moodle's fixtures are all one student's answer to one question, and four of Open edX's share an id.
@pytest.mark.parametrize(
    ("sender", "records", "rejected"),
    [
        ("logstore_xapi", 1, []),
        ("openedx-xapi", 1 + 4 + 3 * 3, ["The statement has no object id, so its question is unknown."]),
    ],
)
def test_the_senders_own_fixtures(server, course, lms, sender, records, rejected):
    folder = data_path("lms-fixtures")
    defaults = json.loads((folder / "logstore_xapi/_common-defaults.json").read_text())
    for path in sorted((folder / sender).glob("[!_]*.json")):
        body = json.loads(path.read_text(encoding="utf-8"))
        batch = [defaults | statement for statement in (body if isinstance(body, list) else [body])]
        assert len(send(lms, batch)) == len(batch)
    assert len(stored(server, course)) == records
    assert [entry["reason"] for entry in inbox(server, course)["rejected"]] == rejected


def test_an_answer_gives_the_same_mastery_as_by_json(server, course, lms):
    send(lms, answered())
    record = {"student": "bo", "question": "q1", "score": 1, "at": "2026-03-02T09:14:07Z"}
    ok(lms.post(f"{course}/evidence", json={"evidence": [record]}))
    ada, bo = (
        ok(lms.get(f"{course}/students/{name}/mastery"))["items"] for name in ("ada@example.org", "bo")
    )
    assert ada == bo
    assert ada["parts"]["evidence"] == 1


def test_a_known_or_conflicting_id_costs_no_other_statement(server, course, lms):
    a, b, c = (answered(name) for name in "abc")
    send(lms, [a, b])
    changed = a | {"result": {"success": False}}
    assert send(lms, [b, changed, c, c]) == [b["id"], a["id"], c["id"], c["id"]]
    assert [(record["id"], record["score"]) for record in stored(server, course)] == [
        (s["id"], 1) for s in (a, b, c)
    ]
    (rejected,) = inbox(server, course)["rejected"]
    assert (rejected["statement"], rejected["position"], rejected["student"]) == (a["id"], 1, "a@example.org")
    assert lms.post("/xapi/statements", json=changed).status_code == 409
    assert send(lms, a | {"id": a["id"].upper(), "timestamp": "2026-03-02T10:14:07.000+01:00"}) == [a["id"]]


def test_one_bad_statement_among_ten_thousand(server, course, lms):
    batch = [answered(f"s{index % 50}") for index in range(10_000)]
    batch[7777]["timestamp"] = "soon"
    assert len(send(lms, batch)) == 10_000
    seen = inbox(server, course)
    assert (seen["totals"]["accepted"], seen["totals"]["rejected"]) == (9999, 1)
    assert [(entry["statement"], entry["position"]) for entry in seen["rejected"]] == [
        (batch[7777]["id"], 7777)
    ]


def test_a_nan_or_half_an_emoji_costs_no_other_statement(server, course, lms):
    batch = [
        answered("a", result={"score": {"raw": float("nan"), "max": 1}}),
        answered("b", id=None, result={"success": True, "response": "cut \ud83d"}),
        answered("c", verb={"id": "\ud83d"}),
    ]
    assert len(ok(lms.post("/xapi/statements", content=json.dumps(batch)))) == 3
    assert [record["student"] for record in stored(server, course)] == ["b@example.org"]
    assert [entry["position"] for entry in inbox(server, course)["rejected"]] == [0]


def test_voids_give_one_result_in_any_order(server, course, lms):
    for statement in reversed(sample("xapi-voiding.json")):
        send(lms, statement)
    assert [record["question"] for record in stored(server, course)] == ["https://quiz.example.org/q/c"]


def test_resends_at_the_same_moment_count_once(server, course, lms):
    batch = [answered(f"s{index}", id=None) for index in range(20)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: send(lms, batch), range(8)))
    assert all(reply == replies[0] for reply in replies)
    assert len(stored(server, course)) == 20


def test_requests_that_share_a_commit_each_get_their_own_reply(server, course, lms):
    known, stranger = answered(), server.client_as("lms")
    send(lms, known)
    cases = [(lms, answered(), 200) for _ in range(10)]
    cases += [(lms, known | {"result": {"success": False}}, 409), (stranger, answered(), 404)] * 10
    random.Random(6).shuffle(cases)
    with ThreadPoolExecutor(15) as pool:
        replies = list(pool.map(lambda case: case[0].post("/xapi/statements", json=case[1]), cases))
    assert [reply.status_code for reply in replies] == [status for _, _, status in cases]
    assert len(stored(server, course)) == 11


def test_a_mapping_on_a_problem_covers_its_parts(server, course, lms):
    batch = sample("xapi-openedx-batch.json")
    send(lms, batch)
    problem = {"id": batch[3]["object"]["id"], "items": ["time"]}
    ok(server.admin.post(f"{course}/questions", json={"questions": [problem]}))
    student = segment(stored(server, course)[0]["student"])
    assert ok(lms.get(f"{course}/students/{student}/mastery"))["items"]["time"]["evidence"] == 2
    assert [entry["question"] for entry in inbox(server, course)["waiting"]] == [batch[1]["object"]["id"]]


def test_statements_go_only_to_the_keys_course_that_lists_theirs(server):
    one, two = new_course(server, "lms:1"), new_course(server, "lms:2", "https://h5p.example.org/9")
    foreign = new_course(server, "lms:1", "lms:3")
    lms = server.client_as("lms", one[0], two[0])
    early, late = answered("early", course="lms:2"), answered("late", course="lms:1")
    h5p = answered("h5p", "https://h5p.example.org/9?subContentId=1")
    send(lms, [voiding(early), late, answered("a", course="lms:1"), answered("b", course="lms:2"), h5p])
    send(lms, [early, voiding(late), answered("c", course="lms:3"), answered("d")])

    def students(course):
        return [record["student"].partition("@")[0] for record in stored(server, course[1])]

    assert (students(one), students(two), students(foreign)) == (["a"], ["b", "h5p"], [])
    ignored = [
        entry["subject"] for entry in inbox(server, one[1])["arrivals"] if entry["outcome"] == "ignored"
    ]
    assert sorted(ignored) == ["lms:3", "q1"]
    assert inbox(server, foreign[1])["arrivals"] == []


def test_a_lone_course_that_lists_an_id_takes_no_other_courses_answers(server):
    name, path = new_course(server, "lms:1")
    send(
        server.client_as("lms", name),
        [answered("a", course="lms:1"), answered("b", course="lms:2"), answered("c")],
    )
    assert [record["student"][0] for record in stored(server, path)] == ["a", "c"]


def test_a_key_without_a_course_fails_so_that_the_sender_keeps_its_statements(server):
    assert server.client_as("lms").post("/xapi/statements", json=[answered()]).status_code == 404


def test_refusals(server, course, key, lms):
    statement, path = answered(), "/xapi/statements"
    assert send(lms, []) == []
    for status, reply in [
        (401, server.anonymous.post(path, json=statement)),
        (401, server.anonymous.post(path, json=statement, auth=("moodle", "wrong"))),
        (401, server.anonymous.post(path, json=statement, headers={"Authorization": "Basic ???"})),
        (400, lms.post(path, json=statement, headers={"X-Experience-API-Version": "1.1.0"})),
        (400, lms.post(path, json=statement, headers={"X-Experience-API-Version": "0.95"})),
        (400, lms.post(path, content=b"{")),
        (400, lms.post(path, content=b"[" * 5000 + b"]" * 5000)),
        (400, lms.post(path, json="text")),
        (400, lms.post(path, files={"a": b"{}"})),
        (400, lms.put(path, json=statement)),
        (400, lms.put(path, json=statement, params={"statementId": "7"})),
        (400, lms.put(path, json=statement, params={"statementId": str(uuid.uuid4())})),
        (400, lms.put(path, json=[statement], params={"statementId": statement["id"]})),
        (405, lms.get(path)),
        (404, lms.get("/xapi/activities/state")),
    ]:
        assert (reply.status_code, reply.json()["status"]) == (status, status)
        assert reply.headers["X-Experience-API-Version"] == "1.0.3"
    assert stored(server, course) == []


def test_browsers_may_call_xapi_and_nothing_else(server, course, lms):
    origin = {"Origin": "https://learn.example.org"}
    asking = origin | {"Access-Control-Request-Method": "PUT"}
    preflight = server.anonymous.options("/xapi/statements", headers=asking)
    assert (preflight.status_code, preflight.headers["Access-Control-Allow-Origin"]) == (204, "*")
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    assert lms.post("/xapi/statements", json=[], headers=origin).headers["Access-Control-Allow-Origin"] == "*"
    for reply in (server.anonymous.options(course, headers=asking), lms.get(course, headers=origin)):
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_odd_values_anywhere_never_fail_a_batch(server, course, lms):
    generator = random.Random(4)
    statements = [
        s
        for name in ("h5p", "moodle-current", "openedx-batch", "voiding")
        for s in sample(f"xapi-{name}.json")
    ]
    fresh = (generator.choice(statements) | {"id": str(uuid.UUID(int=index))} for index in range(3000))
    assert len(send(lms, [*(with_odd_value(s, generator) for s in fresh), None, 7])) == 3002
    assert sum(inbox(server, course)["totals"].values()) == 3002
