"""What overlapping claims, an undo and restarts cost, on a real server with simulated answers.

python -m benchmarks.claims [repeats] [overlap] [undo] [restarts] [--postgresql]
"""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from zoneinfo import ZoneInfo

from benchmarks.imports import COURSE, FILES, OPTIONS, QUESTIONS, attempts
from tests.evidence.sources import attempt_url, feed_question, moodle_statement
from tests.postgres import Postgres
from tests.server import Server, ok

PATH, OTHER = "/v1/courses/c", "/v1/courses/other"


def timed(call, *arguments, **options):
    started = time.perf_counter()
    ok(call(*arguments, **options))
    return time.perf_counter() - started


def start_import(server, answers):
    return server.admin.post(f"{PATH}/imports", files={"file": FILES["moodle"](answers)}, data=OPTIONS)


def counting(server):
    return ok(server.admin.get(f"{PATH}/inbox"))["counting"]


def repeats(server):
    lms = server.client_as("lms", "c")
    for count in (4000, 40_000):
        model = moodle_statement(
            f"s{count}@example.org", "w/Q1", True, "2026-03-02T09:14:07Z", attempt_url(1)
        )
        batch = [model | {"result": {"score": {"raw": n, "max": count}}} for n in range(count)]
        yield (
            f"{count:,} statements on one answer",
            f"{timed(lms.post, '/xapi/statements', json=batch):.2f} s",
        )


def overlap(server, answers=50_000):
    """Every answer comes by a file, and then by a feed that names its question differently."""
    fed = [{"id": feed_question(n), "items": [f"i{n}"]} for n in range(QUESTIONS)]
    ok(server.admin.post(f"{PATH}/questions", json={"questions": fed}))
    server.result(start_import(server, answers))
    yield (
        f"Counting {answers:,} answers with one claim each",
        f"{timed(server.admin.get, f'{PATH}/inbox'):.2f} s",
    )
    lms, zone, statements = server.client_as("lms", "c"), ZoneInfo(OPTIONS["timezone"]), []
    for number, (student, at, marks) in enumerate(attempts(answers)):
        finished = (at + timedelta(minutes=9)).replace(tzinfo=zone).isoformat()
        statements += [
            moodle_statement(student, feed_question(n), mark == 1, finished, attempt_url(number))
            for n, mark in enumerate(marks)
        ]
    seconds = sum(
        timed(lms.post, "/xapi/statements", json=statements[n : n + 100]) for n in range(0, answers, 100)
    )
    yield "Statements a second, in batches of 100, that each meet a file's claim", f"{answers / seconds:,.0f}"
    first, second = (timed(server.admin.get, f"{PATH}/inbox") for _ in range(2))
    yield "Counting them with two claims each, first and again", f"{first:.2f} s, {second:.2f} s"
    yield "Answers that count", f"{counting(server):,}"


def undo(server, answers=500_000):
    number = server.result(start_import(server, answers), timeout=3600)["id"]
    ok(server.admin.put(OTHER, json=COURSE))
    client, body = (
        server.client_as("lms", "other"),
        {"evidence": [{"student": "ada", "question": "w/Q1", "score": 1}]},
    )
    ok(client.post(f"{OTHER}/evidence?mastery=true", json=body))
    writes, reads = [], []
    with ThreadPoolExecutor(1) as pool:
        undoing = pool.submit(timed, server.admin.delete, f"{PATH}/imports/{number}")
        while not undoing.done():
            writes.append(timed(client.post, f"{OTHER}/evidence", json=body))
            reads.append(timed(client.get, f"{OTHER}/students/ada/mastery"))
            time.sleep(0.01)
    yield f"Undoing {answers:,} answers", f"{undoing.result():.1f} s"
    for name, seconds in (("write", writes), ("read", reads)):
        p99 = statistics.quantiles(seconds, n=100, method="inclusive")[-1]
        yield (
            f"A {name} to another course meanwhile, p99 and worst",
            f"{1000 * p99:.0f} ms, {1000 * max(seconds):.0f} ms",
        )


def restarts(server, answers=100_000):
    started, seen = start_import(server, answers), set()
    for _ in range(3):
        # The progress of the run before stays until this one reports its own.
        for is_early in (True, False):
            while (ok(server.admin.get(f"/v1/jobs/{started.json()['job']}"))["progress"] < 0.5) != is_early:
                time.sleep(0.02)
        seen.add(counting(server))
        server.stop()
        server.start()
    server.result(started)
    yield (
        "Answers that count before, and after, an import with three restarts",
        f"{max(seen):,}, {counting(server):,}",
    )


PARTS = {part.__name__: part for part in (repeats, overlap, undo, restarts)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if options.postgresql else None
        for part in options.parts:
            with Server(postgres and postgres.new_database()) as server:
                ok(server.admin.put(PATH, json=COURSE))
                for label, figure in PARTS[part](server):
                    print(f"| {label} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
