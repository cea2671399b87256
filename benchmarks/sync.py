"""A first Moodle sync against one with nothing new, from the request to the job's end.

    MOODLE_TOKEN=... python -m benchmarks.sync https://moodle.example.org/course/view.php?id=2

Without an address it uses the tests' stand-in, where each request is made to take `--delay` seconds.
"""

import argparse
import os
import statistics
import time
from contextlib import ExitStack

from tests.lms.moodle import Moodle
from tests.server import Server, ok


def timed(server, send):
    began = time.perf_counter()
    report = server.result(send())
    return time.perf_counter() - began, report


def one_course(server, course, connection):
    ok(server.admin.put(course, json={"items": [{"id": "item"}]}))
    started = server.admin.put(f"{course}/moodle", json=connection)
    return timed(server, lambda: started), timed(server, lambda: server.admin.post(f"{course}/moodle/sync"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", nargs="?")
    parser.add_argument("--delay", type=float, default=0.2)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        server = stack.enter_context(Server())
        connection = {"url": options.url, "token": os.environ.get("MOODLE_TOKEN")}
        if not options.url:
            moodle = stack.enter_context(Moodle())
            moodle.interfere = lambda call: time.sleep(options.delay)
            connection = {"url": moodle.course_url, "token": moodle.token}
        ok(server.admin.post("/v1/moodle-sites", json={"url": connection["url"]}))
        # The first course also starts the job's process and fills Moodle's caches, so it is left out.
        runs = [one_course(server, f"/v1/courses/c{n}", connection) for n in range(options.runs + 1)][1:]
    medians = []
    for name, syncs in zip(("first", "nothing new"), zip(*runs, strict=True), strict=True):
        medians.append(statistics.median(seconds for seconds, _ in syncs))
        report = syncs[0][1]
        print(f"{name}: {medians[-1]:.2f} s, {report['requests']} requests, {report['marks_added']} marks")
    print(f"ratio: {medians[1] / medians[0]:.3f} (target: under 0.2)")


if __name__ == "__main__":
    main()
