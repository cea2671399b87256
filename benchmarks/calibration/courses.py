"""Courses on the server, the real logs that fill them, and tables to print."""

import uuid
from functools import cache

import numpy as np

from tests.data import read_rows
from tests.server import ok, segment

BATCH = 10_000


class Course:
    """A new course. `students` is always a list of each student's records."""

    def __init__(self, server, document, students=()):
        self.server, self.client, self.path = server, server.admin, f"/v1/courses/c{uuid.uuid4().hex}"
        ok(self.client.put(self.path, json=document))
        self.post(students)

    def post(self, students):
        for batch in batches(students):
            ok(self.client.post(f"{self.path}/evidence", json={"evidence": batch}))

    def place(self, sections):
        """From each student to their section."""
        for student, section in sections.items():
            ok(self.client.put(f"{self.path}/students/{segment(student)}", json={"section": section}))

    def calibrate(self):
        """The fit that the course would make by itself, without the wait."""
        result = self.server.result(self.client.post(f"{self.path}/calibration"), timeout=900)
        assert result["active"], result["summary"]
        return result

    def get(self, ending, **query):
        return ok(self.client.get(f"{self.path}/{ending}", params=query))

    def replay(self, students):
        """The scores, and what was expected of them."""
        replies = (self.client.post(f"{self.path}/replay", json={"evidence": b}) for b in batches(students))
        expected = [value for reply in replies for value in ok(reply)["predictions"]]
        return np.array([record["score"] for own in students for record in own]), np.array(expected)


def batches(students):
    """Whole students to a batch, since a replay knows only what its own request holds."""
    batch = []
    for own in students:
        if len(batch) + len(own) > BATCH:
            yield batch
            batch = []
        batch += own
    if batch:
        yield batch


def document(questions, prerequisites=None):
    """From each question to its items."""
    items = sorted({item for on in questions.values() for item in on})
    return {
        "items": [{"id": item, "prerequisites": (prerequisites or {}).get(item, [])} for item in items],
        "questions": [{"id": name, "items": on} for name, on in questions.items()],
    }


def by_student(records):
    students = {}
    for record in records:
        students.setdefault(record["student"], []).append(record)
    return list(students.values())


@cache
def untimed_log(name):
    """The questions, and the training and the test students."""
    questions = {}
    for entry in read_rows(f"answer-logs/{name}/item_skills.csv"):
        questions.setdefault(entry["item_id"], []).append(entry["skill"])
    train, test = (
        by_student(
            {"student": entry["user_id"], "question": entry["item_id"], "score": float(entry["correct"])}
            for entry in read_rows(f"answer-logs/{name}/{split}.tsv", "\t")
        )
        for split in ("train", "test")
    )
    return questions, train, test


def timed_log(name, file="answers.csv"):
    """The questions, and the records in time order."""
    questions = {
        entry["question"]: [entry["items"]] for entry in read_rows(f"answer-logs/{name}/questions.csv")
    }
    records = [entry | {"score": float(entry["score"])} for entry in read_rows(f"answer-logs/{name}/{file}")]
    return questions, sorted((r for r in records if r["question"] in questions), key=lambda r: r["at"])


def header(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)
