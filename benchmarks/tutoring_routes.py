"""How long each tutoring route takes through a real server, on a simulated class."""

import argparse
import time
from contextlib import ExitStack
from itertools import count

import numpy as np
import psutil

from app.kit import times
from app.kit.db.database import chunks
from app.learner.advice.graph import course_graph
from app.learner.simulation import sample_answers, sample_states
from tests.data import curriculum
from tests.postgres import Postgres
from tests.server import Server, ok, segment
from tests.tutoring import simulated as sim

COURSE = "/v1/courses/tutoring"
START = 1_767_600_000 * times.SECOND  # January 2026
SITTING = 10


def simulated_evidence(model, *, students, answers, rng):
    """Everyone works through the course in order, in a quiz a day, with several answers on each item."""
    order = np.array(course_graph(model).order)[: max(1, answers // 4)]
    for student, states in enumerate(sample_states(model, students=students, rng=rng)):
        items = order[np.sort(rng.integers(len(order), size=answers))]
        asked = [model.question_index[f"{model.items[item]}/{rng.integers(5)}"] for item in items]
        for turn, record in enumerate(sample_answers(model, states, asked, rng=rng)):
            at = START + turn // SITTING * times.DAY + turn % SITTING * 60 * times.SECOND
            yield {
                "student": f"s{student}",
                "question": model.questions[record["question"]],
                "score": float(record["score"]),
                "at": times.to_datetime(at).isoformat(),
            }


def timed(server, requests):
    """The milliseconds that each request took, and the server's mean CPU milliseconds."""
    process, elapsed = psutil.Process(server.process.pid), []
    before = sum(process.cpu_times()[:2])
    for path, body in requests:
        start = time.perf_counter()
        reply = server.admin.request("POST" if body else "GET", f"{COURSE}/{path}", json=body)
        elapsed.append(1000 * (time.perf_counter() - start))
        ok(reply)
    return elapsed, 1000 * (sum(process.cpu_times()[:2]) - before) / len(elapsed)


def student_routes(server, *, students, items, rng):
    routes = {
        "next (assess)": ("next", {"purpose": "assess"}),
        "next (practise)": ("next", {"purpose": "practise"}),
    }
    plain = [
        "predictions",
        "next-steps",
        "items/{}/gap",
        "items/{}/explanation",
        "items/{}/history",
        "history",
    ]
    routes |= {path.format("…"): (path, None) for path in [*plain, "mastery/as-of?at=2026-01-20"]}
    print("\n| Student route | Median ms | 95th percentile ms | Server CPU ms |\n|---|---|---|---|")
    for label, (path, body) in routes.items():
        picks = zip(rng.integers(students, size=61), rng.choice(items, 61), strict=True)
        requests = [(f"students/s{student}/{path.format(segment(item))}", body) for student, item in picks]
        timed(server, requests[:1])
        elapsed, cpu = timed(server, requests[1:])
        print(f"| `{label}` | {np.median(elapsed):.1f} | {np.percentile(elapsed, 95):.1f} | {cpu:.1f} |")


def class_routes(server, *, item):
    print("\n| Class route | Median ms | Server CPU ms | Rebuilding, ms | Its CPU ms |\n" + "|---" * 5 + "|")
    serial = count()
    for path in (
        "distributions",
        "reteach",
        "reteach?since=2026-01-01",
        "groups",
        "needs-help",
        "question-quality",
    ):
        # A new question outdates every stored overlay.
        added = {"questions": [{"id": f"added-{next(serial)}", "items": [item]}]}
        ok(server.admin.post(f"{COURSE}/questions", json=added))
        (cold,), cold_cpu = timed(server, [(path, None)])
        time.sleep(0.5)
        elapsed, cpu = timed(server, [(path, None)] * 5)
        print(
            f"| `{path}` | {np.median(elapsed):.0f} | {cpu:.0f} | {cold:.0f} | {cold_cpu:.0f} |", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--curriculum", default="alcpl-precalculus", help="or a number of generated items")
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--answers", type=int, default=400, help="of each student")
    parser.add_argument("--calibrate", action="store_true")
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    rng, name = np.random.default_rng(2027), options.curriculum
    prerequisites = sim.generated_course(int(name), rng) if name.isdigit() else curriculum(name)
    model = sim.course_model(prerequisites)
    records = list(simulated_evidence(model, students=options.students, answers=options.answers, rng=rng))
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database() if options.postgresql else None
        server = stack.enter_context(Server(url))
        ok(server.admin.put(COURSE, json=sim.course_document(prerequisites)))
        for some in chunks(records, 10_000):
            ok(server.admin.post(f"{COURSE}/evidence", json={"evidence": some}))
        if options.calibrate:
            server.result(server.admin.post(f"{COURSE}/calibration"))
        print(f"{len(model.items):,} items, {len(records):,} records, exact inference: {model.exact}")
        student_routes(server, students=options.students, items=model.items, rng=rng)
        class_routes(server, item=model.items[0])


if __name__ == "__main__":
    main()
