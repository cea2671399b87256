"""How long another course's requests take while a course of simulated answers is deleted.

python -m benchmarks.course_deletion [--database sqlite|postgresql] [--answers 500000]
"""

import argparse
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial

import numpy as np
from sqlalchemy import select

from app.access.callers import COMMAND_LINE
from app.courses.tables import courses
from app.courses.versions import find_course
from app.evidence.log import Submission, add_evidence
from app.evidence.records import Record
from app.kit.db.database import Database
from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.postgres import Postgres
from tests.server import ADMIN_KEY, Server, ok

LARGE, OTHER = "/v1/courses/large", "/v1/courses/other"


def fill(server, answers):
    generator = random.Random(0)
    for course in (LARGE, OTHER):
        ok(server.admin.put(course, json=COURSE | {"calibration": "manual"}))
    with closing(Database(server.database_url)) as database:
        with database.read() as connection:
            course_pk = find_course(connection, "large").pk
        for _ in range(answers // 50_000):
            records = [
                Record(
                    f"s{generator.randrange(2000)}", f"q{generator.randint(1, 3)}", score=generator.random()
                )
                for _ in range(50_000)
            ]
            database.write(partial(add_evidence, submission=Submission(COMMAND_LINE, course_pk, records)))
    post(server.admin, OTHER, answer("ada", "q1", 1), mastery=True)


def delete(server):
    ok(server.admin.delete(LARGE))
    with closing(Database(server.database_url)) as database:
        while True:
            with database.read() as connection:
                if not connection.scalar(select(courses.c.id).where(courses.c.deleted)):
                    return
            time.sleep(0.2)


def timed_until(deletion, request):
    milliseconds = []
    while not deletion.done():
        started = time.perf_counter()
        request()
        milliseconds.append(1000 * (time.perf_counter() - started))
        time.sleep(0.02)
    return milliseconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--answers", type=int, default=500_000)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped too.
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database() if options.database == "postgresql" else None
        server, pool = stack.enter_context(Server(url)), stack.enter_context(ThreadPoolExecutor(3))
        fill(server, options.answers)
        writer, reader = server.client(ADMIN_KEY), server.client(ADMIN_KEY)
        requests = {
            "Posting an answer": lambda: post(writer, OTHER, answer("bo", "q1", 1)),
            "Reading mastery": lambda: ok(reader.get(f"{OTHER}/students/ada/mastery")),
        }
        started = time.perf_counter()
        deletion = pool.submit(delete, server)
        timings = {name: pool.submit(timed_until, deletion, request) for name, request in requests.items()}
        deletion.result()
        print(f"{options.answers:,} answers deleted in {time.perf_counter() - started:.1f} s")
        for name, timing in timings.items():
            p50, p99, most = np.percentile(timing.result(), [50, 99, 100])
            print(f"{name}, {len(timing.result())} times: p50 {p50:.0f} ms, p99 {p99:.0f}, max {most:.0f}")


if __name__ == "__main__":
    main()
