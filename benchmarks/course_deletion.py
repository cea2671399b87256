"""How long another course's requests take while a course of simulated answers is deleted.

python -m benchmarks.course_deletion [--database sqlite|postgresql] [--answers 500000]
"""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.postgres import Postgres
from tests.server import ADMIN_KEY, Server, ok

LARGE, OTHER = "/v1/courses/large", "/v1/courses/other"


def fill(server, answers):
    generator = random.Random(0)
    for course in (LARGE, OTHER):
        ok(server.admin.put(course, json=COURSE))
    for _ in range(answers // 10_000):
        records = [
            answer(f"s{generator.randrange(2000)}", f"q{generator.randint(1, 3)}", generator.randint(0, 1))
            for _ in range(10_000)
        ]
        post(server.admin, LARGE, *records)
    post(server.admin, OTHER, answer("ada", "q1", 1), mastery=True)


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
        deletion = pool.submit(lambda: ok(server.admin.delete(LARGE)))
        timings = {name: pool.submit(timed_until, deletion, request) for name, request in requests.items()}
        deletion.result()
        print(f"{options.answers:,} answers deleted in {time.perf_counter() - started:.1f} s")
        for name, timing in timings.items():
            p50, p99, most = np.percentile(timing.result(), [50, 99, 100])
            print(f"{name}, {len(timing.result())} times: p50 {p50:.0f} ms, p99 {p99:.0f}, max {most:.0f}")


if __name__ == "__main__":
    main()
