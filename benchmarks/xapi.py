"""How many xAPI statements a real server stores in a second, sent as each LMS sends them."""

import argparse
import http.client
import json
import random
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import psutil

from tests.data import ROOT, curriculum_document
from tests.postgres import Postgres
from tests.server import Server, ok

STUDENTS, QUESTIONS = 2000, 1000
START = datetime(2026, 1, 5, tzinfo=UTC)


def simulated(sender, count):
    """Answers in the sender's full form: about 2 kB from Moodle, without ids, and 1 kB from Open edX."""
    name = {"Moodle": "xapi-moodle-current.json", "Open edX": "xapi-openedx-batch.json"}[sender]
    model = json.loads((ROOT / "tests" / "samples" / name).read_text(encoding="utf-8"))[1]
    generator = random.Random(0)
    for index in range(count):
        account = {"homePage": "https://lms.example.org", "name": str(generator.randrange(STUDENTS))}
        statement = model | {
            "actor": {"account": account},
            "object": model["object"] | {"id": question(generator.randrange(QUESTIONS))},
            "result": {"success": generator.random() < 0.7, "response": "3/4"},
            "timestamp": (START + timedelta(seconds=index)).isoformat(),
        }
        if "id" in model:
            statement["id"] = str(uuid.UUID(int=generator.getrandbits(128), version=5))
        yield statement


def question(number):
    return f"https://lms.example.org/question/{number}"


def requests_for(sender, count, batch):
    statements = list(simulated(sender, count))
    if batch == 1:
        return [("PUT", f"/xapi/statements?statementId={s['id']}", json.dumps(s)) for s in statements]
    return [
        ("POST", "/xapi/statements", json.dumps(statements[i : i + batch])) for i in range(0, count, batch)
    ]


def new_course(server):
    """A real curriculum, with a key of its own and nine in ten questions mapped."""
    name, document = uuid.uuid4().hex, curriculum_document("common-core-6-8")
    items = [item["id"] for item in document["items"]]
    mapped = [{"id": question(n), "items": [items[n % len(items)]]} for n in range(QUESTIONS) if n % 10]
    ok(server.admin.put(f"/v1/courses/{name}", json=document | {"questions": mapped}))
    return name, server.new_key("lms", name)


def timed(server, key, requests, senders):
    """The seconds that pass, and those that the server's process spends computing."""
    headers = {"Authorization": f"Bearer {key}", "X-Experience-API-Version": "1.0.3"}

    def send(share):
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            for method, path, body in share:
                connection.request(method, path, body, headers)
                reply = connection.getresponse()
                content = reply.read()
                assert reply.status in (200, 204), content

    process = psutil.Process(server.process.pid)
    started, computed = time.perf_counter(), sum(process.cpu_times()[:2])
    with ThreadPoolExecutor(senders) as pool:
        list(pool.map(send, [requests[start::senders] for start in range(senders)]))
    return time.perf_counter() - started, sum(process.cpu_times()[:2]) - computed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--statements", type=int, default=30_000, help="for each batched case")
    parser.add_argument("--postgresql", action="store_true", help="use a new PostgreSQL in place of SQLite")
    options = parser.parse_args()
    many = options.statements
    cases = [
        ("Moodle", many, 100, 1),
        ("Open edX", many, 100, 1),
        ("Open edX", 1000, 1, 1),
        ("Open edX", 4000, 1, 16),
    ]

    print("| Sender | Statements | Batch | Connections | New, a second | Resent, a second | CPU, µs each |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).new_database() if options.postgresql else None
        server = stack.enter_context(Server(url))
        for sender, count, batch, senders in cases:
            (name, key), requests = new_course(server), requests_for(sender, count, batch)
            (new, computing), (resent, _) = (timed(server, key, requests, senders) for _ in range(2))
            totals = ok(server.admin.get(f"/v1/courses/{name}/inbox"))["totals"]
            assert totals["accepted"] + totals["held"] == totals["duplicate"] == count, totals
            figures = (count, batch, senders, count / new, count / resent, 1e6 * computing / count)
            print(f"| {sender} | " + " | ".join(f"{figure:,.0f}" for figure in figures) + " |", flush=True)


if __name__ == "__main__":
    main()
