"""Fill a database through an earlier release's server, and open it with this one.

git worktree add ../earlier 5eff03f
python -m benchmarks.upgrade ../earlier [--answers 1000000] [--postgresql]
"""

import argparse
import random
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.imports import COURSE, FILES, OPTIONS, QUESTIONS
from tests.durability.traffic import all_evidence
from tests.evidence.sources import attempt_url, feed_question, moodle_statement
from tests.helpers import answer, post
from tests.postgres import Postgres
from tests.server import Server, ok

POSTED, IMPORTED, FED = COURSES = [f"/v1/courses/{name}" for name in ("posted", "imported", "fed")]
_FIELDS = ("id", "student", "question", "score", "at")


def fill(server, answers):
    """Simulated answers: 70% posted, 20% from a file and 10% from a feed. Gives a teacher's key."""
    chance, tenth = random.Random(0), answers // 10
    fed = [{"id": feed_question(n), "items": [f"i{n}"]} for n in range(QUESTIONS)]
    for path in COURSES:
        ok(server.admin.put(path, json=COURSE | {"questions": COURSE["questions"] + fed}))
    for first in range(0, 7 * tenth, 10_000):
        drawn = ((n, f"w/Q{chance.randint(1, QUESTIONS)}") for n in range(first, first + 10_000))
        post(
            server.admin,
            POSTED,
            *(answer(f"s{n % 3000}", q, chance.getrandbits(1), id=f"r{n}") for n, q in drawn),
        )
    for n in range(100):
        ok(server.admin.delete(f"{POSTED}/evidence/r{n}"))
        ok(server.admin.put(f"{POSTED}/evidence/r{n + 100}", json=answer(f"s{n + 100}", "w/Q1", 0.5)))
    file = {"file": FILES["moodle"](2 * tenth)}
    server.result(server.admin.post(f"{IMPORTED}/imports", files=file, data=OPTIONS))
    lms = server.client_as("lms", "fed")
    for first in range(0, tenth, 1000):
        statements = [
            moodle_statement(
                f"s{n // QUESTIONS % 1000}@example.org",
                feed_question(n % QUESTIONS),
                chance.random() < 0.7,
                time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_760_000_000 + 600 * (n // QUESTIONS))),
                attempt_url(n // QUESTIONS),
            )
            for n in range(first, first + 1000)
        ]
        ok(lms.post("/xapi/statements", json=statements))
    server.result(server.admin.post(f"{IMPORTED}/calibration"))
    return server.new_key("teacher", *(path.rpartition("/")[2] for path in COURSES))


def stored(client):
    return Counter(
        (path, *map(record.get, _FIELDS)) for path in COURSES for record in all_evidence(client, path)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="A checkout of the earlier release.")
    parser.add_argument("--answers", type=int, default=1_000_000)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database() if options.postgresql else None
        elsewhere = {"PYTHONSAFEPATH": "1", "PYTHONPATH": str(options.earlier.resolve())}
        earlier = stack.enter_context(Server(url, environment=elsewhere))
        key = fill(earlier, options.answers)
        before = stored(earlier.client(key))
        earlier.stop()

        started = time.perf_counter()
        server = stack.enter_context(Server(earlier.database_url))
        print(f"Migrated and serving after {time.perf_counter() - started:.1f} s.")
        while not ok(server.admin.get(f"{IMPORTED}/calibration"))["active"]:
            time.sleep(0.2)
        print(f"The calibrated course was refitted after {time.perf_counter() - started:.1f} s.")
        assert stored(server.client(key)) == before
        print(f"All {before.total():,} records are as they were, read with the earlier release's key.")
        file = {"file": FILES["moodle"](options.answers // 5)}
        again = server.result(server.admin.post(f"{IMPORTED}/imports", files=file, data=OPTIONS))
        print(f"The same file again adds {again['accepted'] + again['held'] + again['regraded']}.")


if __name__ == "__main__":
    main()
