"""Simulated classes, as the files that a teacher would have."""

import csv
import io
from typing import NamedTuple

import numpy as np

from tests.helpers import post
from tests.server import ok

_FIRST = [
    "Amara",
    "Ben",
    "Chloé",
    "Dev",
    "Elif",
    "Finn",
    "Grace",
    "Hugo",
    "Isla",
    "Jonas",
    "Kemi",
    "Leo",
    "Mina",
    "Noor",
    "Oscar",
    "Priya",
    "Ravi",
    "Sofia",
]
_LAST = ("Adler", "Brook", "Costa", "Dunn", "Eze")


class Pupil(NamedTuple):
    first: str
    last: str
    email: str
    section: str
    ability: float


def pupils():
    """Ninety, in three sections."""
    rng = np.random.default_rng(7)
    names = [(first, last) for last in _LAST for first in _FIRST]
    return [
        Pupil(*names[place], f"pupil{number}@example.org", f"8{'ABC'[number // 30]}", rng.normal())
        for number, place in enumerate(rng.permutation(len(names)))
    ]


def sheet(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def roster(listed):
    return sheet(["First name", "Last name", "Email address", "Groups"], *(pupil[:4] for pupil in listed))


def moodle_quiz(listed, items, *, day, gap):
    """A Grades report with a question for each of `items`. `gap` is a section and the item that it missed."""
    rng = np.random.default_rng(day)
    header = ["Last name", "First name", "Email address", "Status", "Started", "Completed", "Duration"]
    rows = [
        [*header, f"Grade/{len(items)}.00", *(f"Q. {number} /1.00" for number in range(1, len(items) + 1))]
    ]
    for pupil in listed:
        chances = [
            0.05 if (pupil.section, item) == gap else 1 / (1 + np.exp(-1.4 - pupil.ability)) for item in items
        ]
        marks = rng.random(len(items)) < chances
        times = [f"{day} March 2026  9:05 AM", f"{day} March 2026  9:25 AM", "20 mins"]
        rows.append(
            [
                pupil.last,
                pupil.first,
                pupil.email,
                "Finished",
                *times,
                *(f"{m:.2f}" for m in (marks.sum(), *marks)),
            ]
        )
    return sheet(*rows)


def past_students(count=80):
    rng = np.random.default_rng(3)
    grades = np.clip(np.rint(rng.normal(12, 3, (count, 1)) + rng.normal(0, 1, (count, 3))), 0, 20).astype(int)
    return sheet(["sex", "G1", "G2", "G3"], *(["FM"[row % 2], *marks] for row, marks in enumerate(grades)))


def fill_course(server, course_id, document, *, students, items, answers=3):
    """Put a course with simulated answers by `students` students on its first `items` items."""
    rng, path = np.random.default_rng(0), f"/v1/courses/{course_id}"
    asked = [item["id"] for item in document["items"][:items]]
    questions = [
        {"id": f"q{place}-{n}", "items": [item]} for place, item in enumerate(asked) for n in range(answers)
    ]
    ok(server.admin.put(path, json=document | {"questions": questions}))
    ease, records = rng.normal(0.6, 1, len(asked)), []
    for student in range(students):
        knows = rng.random(len(asked)) < 1 / (1 + np.exp(-ease - rng.normal(0, 1.2)))
        for number, question in enumerate(questions):
            place, sitting = divmod(number, answers)
            day = 1 + (place * 20) // len(asked) + 3 * sitting
            score = int(rng.random() < (0.9 if knows[place] else 0.15))
            at = f"2026-03-{day:02}T09:00:00Z"
            records.append({"student": f"s{student}", "question": question["id"], "score": score, "at": at})
    for start in range(0, len(records), 10_000):
        post(server.admin, path, *records[start : start + 10_000])
