"""Any series of posts, corrections, voids, mappings, merges and replacements equals a plain replay."""

import uuid

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from app.learner.course import Item
from app.learner.model import build_model
from app.learner.records import blank_records
from tests.server import ok

ITEMS = ["a", "b", "c"]
SHAPES = [{"a": [], "b": ["a"], "c": ["b"]}, {"c": [], "a": ["c"], "b": ["c"]}, {"a": [], "b": []}]
ids = st.sampled_from([f"r{n}" for n in range(12)])
students = st.sampled_from(["ada", "bo", "17"])
questions = st.sampled_from(["q1", "q2"])
scores = st.sampled_from([0.0, 0.5, 1.0])
records = st.builds(
    lambda student, minute, content: {"student": student, "at": f"2026-03-02T09:0{minute}:00Z", **content},
    students,
    st.integers(0, 9),
    st.fixed_dictionaries({"question": questions, "score": scores})
    | st.fixed_dictionaries({"item": st.sampled_from(ITEMS), "score": scores})
    | st.fixed_dictionaries({"item": st.sampled_from(ITEMS), "state": st.sampled_from("EFAN")}),
)


class Course(RuleBasedStateMachine):
    def __init__(self, client):
        super().__init__()
        self.client, self.path = client, f"/v1/courses/{uuid.uuid4().hex}"
        self.versions, self.voided, self.mapped, self.owner = {}, set(), {}, {}
        self.replace(SHAPES[0])

    @rule(shape=st.sampled_from(SHAPES))
    def replace(self, shape):
        ok(
            self.client.put(
                self.path, json={"items": [{"id": i, "prerequisites": p} for i, p in shape.items()]}
            )
        )
        self.shape = shape

    @rule(batch=st.lists(st.tuples(ids, records), min_size=1, max_size=3))
    def post(self, batch):
        versions, expected = dict(self.versions), 200
        for record_id, record in batch:
            if record_id in versions and record not in versions[record_id]:
                expected = 409
            elif record_id not in versions and record.get("item", "a") not in self.shape:
                expected = 422
            if expected != 200:
                break
            versions.setdefault(record_id, [record])
        body = {"evidence": [record | {"id": record_id} for record_id, record in batch]}
        assert self.client.post(f"{self.path}/evidence", json=body).status_code == expected
        if expected == 200:
            self.versions = versions

    @precondition(lambda self: self.versions)
    @rule(data=st.data())
    def resend(self, data):
        record_id = data.draw(st.sampled_from(sorted(self.versions)))
        self.post([(record_id, self.versions[record_id][0])])

    @precondition(lambda self: self.versions)
    @rule(data=st.data(), record=records)
    def correct(self, data, record):
        record_id = data.draw(st.sampled_from(sorted(self.versions)))
        expected = 404 if record_id in self.voided else 200 if record.get("item", "a") in self.shape else 422
        assert self.client.put(f"{self.path}/evidence/{record_id}", json=record).status_code == expected
        if expected == 200:
            self.versions[record_id] = [*self.versions[record_id], record]

    @rule(record_id=ids)
    def void(self, record_id):
        in_force = record_id in self.versions and record_id not in self.voided
        assert self.client.delete(f"{self.path}/evidence/{record_id}").status_code == (
            204 if in_force else 404
        )
        if in_force:
            self.voided.add(record_id)

    @rule(question=questions, items=st.lists(st.sampled_from(ITEMS), unique=True, max_size=2))
    def map(self, question, items):
        known = set(items) <= self.shape.keys()
        response = self.client.post(
            f"{self.path}/questions", json={"questions": [{"id": question, "items": items}]}
        )
        assert response.status_code == (204 if known else 422)
        if known:
            self.mapped[question] = items

    @rule()
    def merge_or_split(self):
        if self.owner:
            ok(self.client.delete(f"{self.path}/students/ada/aliases/17"))
        else:
            ok(self.client.post(f"{self.path}/students/ada/aliases", json={"aliases": ["17"]}))
        self.owner = {} if self.owner else {"17": "ada"}

    @invariant()
    def mastery_equals_a_replay(self):
        mapped = {
            q: kept for q, items in self.mapped.items() if (kept := [i for i in items if i in self.shape])
        }
        model = build_model([Item(item, tuple(before)) for item, before in self.shape.items()], mapped)
        in_force = [
            versions[-1] for record_id, versions in self.versions.items() if record_id not in self.voided
        ]
        served = {s["student"]: s["items"] for s in ok(self.client.get(f"{self.path}/mastery"))["students"]}
        assert {self.owner.get(record["student"], record["student"]) for record in in_force} <= served.keys()
        for student, cells in served.items():
            own = [
                record
                for record in in_force
                if self.owner.get(record["student"], record["student"]) == student
            ]
            array = blank_records(len(own))
            for row, record in zip(array, own, strict=True):
                row["at"], row["score"] = int(record["at"][14:16]) * 60_000_000, record.get("score", np.nan)
                row["question"] = model.question_index.get(record.get("question"), -1)
                row["item"], row["state"] = (
                    model.item_index.get(record.get("item"), -1),
                    "EFAN".find(record.get("state", "?")),
                )
            replayed = model.mastery([model.overlay(array)])
            got = [[cells[item][state] for state in "EFAN"] for item in model.items]
            np.testing.assert_allclose(got, replayed.probabilities[0], rtol=0, atol=1e-9)
            assert [cells[item]["evidence"] for item in model.items] == replayed.evidence[0].tolist()


def test_any_series_of_changes_equals_a_plain_replay(server):
    quick = settings(
        max_examples=15,
        stateful_step_count=30,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Course(server.admin), settings=quick)
