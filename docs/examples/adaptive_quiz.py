"""An adaptive quiz that needs only an `lms` key: ask what to ask, ask it, report the score, repeat.

    MASTERYMAP_KEY=... python adaptive_quiz.py http://127.0.0.1:8000 COURSE STUDENT

An LMS would show each question and mark the answer. Here you type the score instead.
"""

import os
import sys
from collections.abc import Callable
from urllib.parse import quote
from uuid import uuid4

import httpx

MOST_QUESTIONS = 20


def run_quiz(client: httpx.Client, course: str, student: str, mark: Callable[[str], float]) -> str:
    """`mark` puts a question to the student and gives the score, from 0 to 1. Returns what to do next."""
    student_path = f"/v1/courses/{course}/students/{quote(student, safe='')}"
    for asked in range(MOST_QUESTIONS):
        step = client.post(f"{student_path}/next", json={"purpose": "assess"}).raise_for_status().json()
        if step["done"]:
            if not asked:
                return step["reason"]
            break
        # With an id of its own, a record that is sent twice counts once.
        record = {"id": str(uuid4()), "student": student, "question": step["question"]}
        record["score"] = mark(step["question"])
        client.post(f"/v1/courses/{course}/evidence", json={"evidence": [record]}).raise_for_status()
    return client.get(f"{student_path}/next-steps").raise_for_status().json()["summary"]


def type_score(question: str) -> float:
    return float(input(f"Score on {question}, from 0 to 1: "))


if __name__ == "__main__":
    url, course, student = sys.argv[1:]
    headers = {"Authorization": f"Bearer {os.environ['MASTERYMAP_KEY']}"}
    with httpx.Client(base_url=url, headers=headers) as client:
        print(run_quiz(client, course, student, type_score))
