import random

import pytest

from tests.conftest import COURSE
from tests.intake.xapi.statements import sample, send
from tests.server import ok


def test_a_copy_has_the_map_and_no_students(server, course, course_id):
    teacher, batch = server.client_as("teacher", course_id), sample("xapi-openedx-batch.json")
    send(teacher, batch)
    ok(
        teacher.post(
            f"{course}/questions", json={"questions": [{"id": batch[3]["object"]["id"], "items": ["time"]}]}
        )
    )
    ok(server.admin.put(course, json={"items": COURSE["items"], "external_ids": ["lms:1"]}))

    reply = teacher.post(f"{course}/copy", json={"id": f"{course_id}-2", "title": "Next term"})
    assert reply.status_code == 201
    original = ok(teacher.get(course))
    assert reply.json() == {
        "title": "Next term",
        "items": original["items"],
        "questions": original["questions"],
    }
    assert ok(teacher.get(f"{course}-2/questions")) == ok(teacher.get(f"{course}/questions"))
    assert ok(teacher.get(f"{course}-2/students"))["students"] == []
    assert ok(teacher.get(f"{course}-2/evidence"))["evidence"] == []


def test_a_copy_predicts_as_its_calibrated_original_does(sqlite_server, course_id):
    server, course = sqlite_server, f"/v1/courses/{course_id}"
    ok(server.admin.put(course, json=COURSE))

    def predictions(path):
        trail = [{"student": "new", "question": question, "score": 1} for question in ("q1", "q2", "q3")]
        return ok(server.admin.post(f"{path}/replay", json={"evidence": trail}))["predictions"]

    generator, defaults = random.Random(5), predictions(course)
    simulated = [
        {"student": f"s{student}", "question": question, "score": int(generator.random() < chance)}
        for student in range(150)
        for question, chance in [("q1", 0.95), ("q2", 0.1), ("q3", 0.1)] * 3
    ]
    ok(server.admin.post(f"{course}/evidence", json={"evidence": simulated}))
    server.result(server.admin.post(f"{course}/calibration"))
    ok(server.admin.post(f"{course}/copy", json={"id": f"{course_id}-2"}))
    assert predictions(f"{course}-2") == predictions(course) != defaults
    ok(server.admin.post(f"{course}-2/items/compare/rename", json={"id": "order"}))
    assert predictions(f"{course}-2") == pytest.approx(predictions(course), abs=1e-9)


def test_a_copy_never_overwrites_a_course(server, course, course_id):
    other = {"items": [{"id": "a"}]}
    ok(server.admin.put(f"{course}-2", json=other))
    body = {"id": f"{course_id}-2"}
    assert server.admin.post(f"{course}/copy", json=body).status_code == 409
    assert server.client_as("teacher", course_id).post(f"{course}/copy", json=body).status_code == 404
    assert server.client_as("lms", course_id).post(f"{course}/copy", json=body).status_code == 403
    assert ok(server.admin.get(f"{course}-2")) == other
