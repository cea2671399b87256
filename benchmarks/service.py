"""The service under load, through real server processes on SQLite and on PostgreSQL.

python -m benchmarks.service [ingest] [writes] [reads] [scale] [crashes] [replicas]
    [--database sqlite|postgresql] [--busy]
"""

import argparse
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from sqlalchemy import text

from app.access.callers import COMMAND_LINE
from app.courses.versions import find_course
from app.evidence.log import Submission, add_evidence
from app.evidence.records import Record
from app.kit.db.database import Database
from benchmarks.background import CALIBRATING, syncing
from benchmarks.wrk import empty_service, run_load, single_posts
from tests.conftest import COURSE
from tests.data import curriculum_document, read_rows
from tests.durability.test_replicas import proxy
from tests.durability.traffic import Traffic, crash_repeatedly
from tests.postgres import Postgres
from tests.server import ADMIN_KEY, Server, ok

Figures = Iterator[tuple[str, str]]
PATH = "/v1/courses/c"


def ingest(server: Server) -> Figures:
    """All of assist09's training answers over HTTP, and the same mastery after a restart."""
    batches = _assist09(server)
    started = time.perf_counter()
    accepted = sum(ok(server.admin.post(f"{PATH}/evidence", content=batch))["accepted"] for batch in batches)
    yield (
        f"Records a second, {accepted:,} in batches of 10,000",
        f"{accepted / (time.perf_counter() - started):,.0f}",
    )
    before = _whole_class(server)
    yield f"Peak memory, after also reading all {len(before):,} students", _peak_memory(server)
    server.stop()
    server.start()
    yield "Largest change in mastery after a restart", f"{np.abs(_whole_class(server) - before).max():.1g}"


def writes(server: Server) -> Figures:
    """32 clients posting single durable records, in turns with an empty route."""
    ok(server.admin.put(PATH, json=COURSE))
    with empty_service() as (port, pid):
        rounds = [
            (
                run_load(port, pid=pid, seconds=3),
                run_load(
                    server.port,
                    pid=server.process.pid,
                    seconds=3,
                    script=single_posts(PATH, key=ADMIN_KEY, tag=str(n)),
                ),
            )
            for n in range(5)
        ]
    assert not any(ours.failures for _, ours in rounds)
    yield "Empty route, requests a second", f"{statistics.median(empty.rate for empty, _ in rounds):,.0f}"
    yield "Single durable records a second", f"{statistics.median(ours.rate for _, ours in rounds):,.0f}"
    yield (
        "Share of the empty route's rate",
        f"{statistics.median(ours.rate / empty.rate for empty, ours in rounds):.0%}",
    )
    yield "p99 of a write, worst round", f"{max(ours.p99_ms for _, ours in rounds):.0f} ms"


def reads(server: Server) -> Figures:
    """Four clients reading students' mastery while a job runs on the same course."""
    for batch in _assist09(server):
        ok(server.admin.post(f"{PATH}/evidence", content=batch))
    names = [student["id"] for student in ok(server.admin.get(f"{PATH}/students"))["students"]]
    questions = [question["id"] for question in ok(server.admin.get(f"{PATH}/questions"))["questions"]]
    lines = (
        f"{names[n % 1000]},{questions[n // 1000]},{n % 2},1,2026-03-02T09:00:00Z\n" for n in range(200_000)
    )
    sheet = "student,question,score,maximum,time\n" + "".join(lines)
    jobs = {
        "a calibration of assist09": lambda: server.admin.post(f"{PATH}/calibration"),
        "an import of 200,000 answers": lambda: server.admin.post(
            f"{PATH}/imports", files={"file": ("a.csv", sheet)}
        ),
    }
    for label, start in jobs.items():
        with ThreadPoolExecutor(5) as pool:
            job = pool.submit(lambda start=start: server.result(start()))

            def read(seed: int, job: Any = job) -> list[float]:
                chance, client, seconds = random.Random(seed), server.client(ADMIN_KEY), []
                while not job.done():
                    seconds.append(_timed(client.get, f"{PATH}/students/{chance.choice(names)}/mastery"))
                    time.sleep(0.01)
                return seconds

            seconds = [each for some in pool.map(read, range(4)) for each in some]
            job.result()
        yield f"p99 of a read during {label}", f"{1000 * np.percentile(seconds, 99):.0f} ms"


def scale(server: Server, small_url: str | None) -> Figures:
    """One student's write and read among 100,000 students, in turns with a database of 100."""
    with Server(small_url) as small:
        for each, students in ((small, 100), (server, 100_000)):
            size = _fill(each, students)
        costs: dict[tuple[Server, str], list[float]] = defaultdict(list)
        chance, items = random.Random(1), _items()
        for turn in range(100):
            for each, students in ((small, 100), (server, 100_000)):
                student = f"s{turn * (students // 100)}"
                for cold in ("First read", "Read"):
                    costs[each, cold].append(_timed(each.admin.get, f"{PATH}/students/{student}/mastery"))
                    record = {
                        "id": f"{chance.getrandbits(128):x}",
                        "student": student,
                        "item": chance.choice(items),
                        "score": 1,
                    }
                    time.sleep(0.01)
                    costs[each, "Write"].append(
                        _timed(each.admin.post, f"{PATH}/evidence", json={"evidence": [record]})
                    )
        for work in ("Write", "First read", "Read"):
            few, many = (1000 * statistics.median(costs[each, work]) for each in (small, server))
            yield f"{work}, 10,000 records and 10 million", f"{few:.1f} and {many:.1f} ms ({many / few:.2f}x)"
        yield "Peak memory, small and large", f"{_peak_memory(small)} and {_peak_memory(server)}"
        yield "Disk for each record", f"{size / 10_000_000:.0f} bytes"


def crashes(server: Server) -> Figures:
    """SIGKILL under six concurrent writers. It raises if anything was lost, doubled or partial."""
    ok(server.admin.put(PATH, json=COURSE))
    traffic = Traffic(PATH)
    crash_repeatedly(server, traffic, times=100)
    stored = traffic.check(server.admin, server.database_url)
    yield "Records intact after 100 kills", f"{stored:,} ({len(traffic.acknowledged):,} acknowledged batches)"


def replicas(server: Server) -> Figures:
    """Six writers behind nginx, while two replicas are killed and started again in turn."""
    ok(server.admin.put(PATH, json=COURSE))
    traffic = Traffic(PATH)
    with (
        Server(server.database_url, environment=server.environment) as other,
        proxy(other.folder, server, other, options="max_fails=0") as front,
    ):
        for victim in (server, other) * 10:
            with traffic.flowing(front):
                traffic.wait_for(100)
                victim.kill()
                victim.start()
                traffic.wait_for(100)
        stored = traffic.check(front, server.database_url)
    yield "Records intact after 20 kills of a replica", f"{stored:,}"
    yield "Batches that got no answer", f"{len(traffic.unanswered):,} of {traffic.statuses.total():,}"


def _assist09(server: Server) -> list[bytes]:
    """Store the course, and give the bodies that hold its answers."""
    skills = defaultdict(list)
    for row in read_rows("answer-logs/assist09/item_skills.csv"):
        skills[row["item_id"]].append(row["skill"])
    items = [{"id": skill} for skill in sorted({skill for listed in skills.values() for skill in listed})]
    ok(
        server.admin.put(
            PATH, json={"items": items, "questions": [{"id": q, "items": s} for q, s in skills.items()]}
        )
    )
    rows = read_rows("answer-logs/assist09/train.tsv", "\t")
    records = [{"student": r["user_id"], "question": r["item_id"], "score": int(r["correct"])} for r in rows]
    return [
        orjson.dumps({"evidence": records[start : start + 10_000]})
        for start in range(0, len(records), 10_000)
    ]


def _whole_class(server: Server) -> np.ndarray:
    rows, query = [], {}
    while query.get("after", True):
        page = ok(server.admin.get(f"{PATH}/mastery", params=query))
        rows += [
            [[cell[state] for state in "EFAN"] for cell in s["items"].values()] for s in page["students"]
        ]
        query = {"after": page["next"]}
    return np.array(rows)


def _items() -> list[str]:
    return [item["id"] for item in curriculum_document("common-core-6-8")["items"]]


def _fill(server: Server, students: int) -> int:
    """100 simulated answers for each student, ten at a time, through the log. Gives the size in bytes."""
    items, chance = _items(), random.Random(0)
    questions = [{"id": f"q-{item}", "items": [item]} for item in items]
    ok(server.admin.put(PATH, json=curriculum_document("common-core-6-8") | {"questions": questions}))
    with closing(Database(server.database_url)) as database:
        with database.read() as connection:
            course_id = find_course(connection, "c").pk
        for sitting in range(10):
            for first in range(0, students, 5000):
                records = [
                    Record(
                        f"s{n}",
                        f"q-{chance.choice(items)}",
                        score=chance.getrandbits(1),
                        id=f"{sitting}-{n:06}-{k}",
                    )
                    for n in range(first, min(students, first + 5000))
                    for k in range(10)
                ]
                submission = Submission(COMMAND_LINE, course_id, records)
                database.write(lambda connection, submission=submission: add_evidence(connection, submission))
        if database.path:
            return database.path.stat().st_size
        database.write(lambda connection: connection.execute(text("ANALYZE")))  # as autovacuum soon would
        with database.read() as connection:
            return connection.execute(text("SELECT pg_database_size(current_database())")).scalar_one()


def _timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    call(*arguments, **options).raise_for_status()
    return time.perf_counter() - started


def _peak_memory(server: Server) -> str:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return f"{int(status.split('VmHWM:')[1].split()[0]) / 1024:.0f} MB"


PARTS = {part.__name__: part for part in (ingest, writes, reads, scale, crashes, replicas)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["ingest", "writes", "reads"], help=", ".join(PARTS))
    parser.add_argument("--database", choices=["sqlite", "postgresql"])
    parser.add_argument("--busy", action="store_true", help="With a sync and calibration running.")
    options = parser.parse_args()
    kinds = [options.database] if options.database else ["sqlite", "postgresql"]
    print(f"| | {' | '.join(kinds)} |\n|---|{'---|' * len(kinds)}")
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if "postgresql" in kinds else None
        for part in options.parts:
            table = defaultdict(list)
            for kind in kinds:
                new_url = postgres.new_database if postgres and kind == "postgresql" else lambda: None
                with (
                    Server(new_url(), environment=CALIBRATING if options.busy else None) as server,
                    syncing(server) if options.busy else nullcontext(),
                ):
                    for label, figure in scale(server, new_url()) if part == "scale" else PARTS[part](server):
                        table[label].append(figure)
            for label, figures in table.items():
                print(f"| {label} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
