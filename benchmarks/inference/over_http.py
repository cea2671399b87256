"""Through a real server on SQLite, with every commit durable."""

import time
from itertools import count
from statistics import median

import numpy as np
import orjson

from app.learner.model import build_model
from benchmarks.inference import measuring as m
from tests.data import curriculum, curriculum_document
from tests.inference.networks import random_likelihoods
from tests.inference.peers import pyagrum_marginals
from tests.server import ok

POST, GET = "HTTP: durable POST with mastery", "HTTP: class of 300"


def agreement(server):
    rng = np.random.default_rng(2)
    for name in m.NARROW:
        as_published = server.admin.put(f"/v1/courses/{name}", json=curriculum_document(name))
        items, course = m.expert_items(name, rng), f"/v1/courses/expert-{name}"
        document = [{"id": i.id, "prerequisites": i.prerequisites, "table": i.table} for i in items]
        ok(server.admin.put(course, json={"items": document}))
        network, worst = build_model(items, {}).network.network, 0.0
        for student in "abc":
            likelihoods, records = random_likelihoods(rng, len(items)), []
            for node in np.flatnonzero((likelihoods != 1).any(axis=1)):
                record = {"likelihood": dict(zip("EFAN", likelihoods[node].tolist(), strict=True))}
                if rng.random() < 0.2:
                    state = rng.integers(4)
                    likelihoods[node], record = np.eye(4)[state], {"state": "EFAN"[state]}
                records.append({"student": student, "item": items[node].id} | record)
            ok(server.admin.post(f"{course}/evidence", json={"evidence": records}))
            read = ok(server.admin.get(f"{course}/students/{student}/mastery"))["items"]
            ours = np.array([[read[item.id][state] for state in "EFAN"] for item in items])
            worst = max(worst, np.abs(ours - pyagrum_marginals(network, likelihoods)).max())
        yield name, as_published.status_code, f"{worst:.1e}"


def races(server, *, sample):
    rng = np.random.default_rng(3)
    yield _post_race(server, rng, "junyi-hiercdf")
    yield _class_race(server, rng, "alcpl-precalculus", sample=sample)


def first_answer(server):
    """From starting the process to the last byte of a student's mastery."""
    times = []
    for _ in range(3):
        server.stop()
        start = time.perf_counter()
        server.start()
        ok(server.admin.get("/v1/courses/race-junyi-hiercdf/students/s0/mastery"))
        times.append(time.perf_counter() - start)
    return median(times)


def _set_up(server, rng, name, *, students):
    """The published course, with answers from each student on half of its items."""
    course, items = f"/v1/courses/race-{name}", list(curriculum(name))
    ok(server.admin.put(course, json=curriculum_document(name)))
    records = [
        _answer(rng, student, item)
        for student in range(students)
        for item in rng.choice(items, len(items) // 2, replace=False).tolist()
    ]
    for start in range(0, len(records), 10_000):
        ok(server.admin.post(f"{course}/evidence", json={"evidence": records[start : start + 10_000]}))
    return course, items


def _answer(rng, student, item):
    return {"student": f"s{student}", "item": item, "score": int(rng.integers(2))}


def _peer_input(rng, name, *, students):
    model = m.published_model(name)
    network = model.network.network
    return network, *m.class_likelihoods(
        rng, students=students, nodes=len(network.parents), items=len(model.items)
    )


def _post_race(server, rng, name):
    course, items = _set_up(server, rng, name, students=1)
    lms, turn = server.client_as("lms", f"race-{name}"), count()

    def post():
        body = {"evidence": [_answer(rng, 0, items[next(turn) % len(items)])]}
        lms.post(f"{course}/evidence?mastery=true", json=body).raise_for_status()

    ours = m.seconds(post, least=300)
    return m.Race(POST, name, ours, *m.pyagrum_update(*_peer_input(rng, name, students=9)), 5)


def _class_race(server, rng, name, *, sample):
    """The time of the write is counted too, so no work can hide in it."""
    course, items = _set_up(server, rng, name, students=300)
    teacher, replies = server.client_as("teacher", f"race-{name}"), []

    def write_and_read():
        records = [_answer(rng, student, items[rng.integers(len(items))]) for student in range(300)]
        ok(teacher.post(f"{course}/evidence", json={"evidence": records}))
        replies[:] = [teacher.get(f"{course}/mastery?limit=300").content]

    ours = m.seconds(write_and_read, least=11)
    assert len(orjson.loads(replies[0])["students"]) == 300
    theirs = m.pyagrum_class(*_peer_input(rng, name, students=300), sample=min(sample, 299))
    return m.Race(GET, name, ours, *theirs, 30)
