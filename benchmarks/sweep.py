"""Time every route and page that reads, the writes that grow with a course, and the commands.

python -m benchmarks.sweep [--slowest 12]
"""

import argparse
import random
import re
import time
from collections.abc import Iterator
from typing import Any

import httpx

from app.main import create_app
from tests.data import curriculum_document
from tests.server import ADMIN_KEY, Server, ok, segment

# Curriculum, students, and answers from each.
SIZES = {"small": ("metacademy-linear-algebra", 30, 40), "large": ("junyi-hiercdf", 1000, 300)}
COURSE = "/v1/courses/c"


def fill(server: Server, curriculum: str, students: int, answers: int) -> dict[str, Any]:
    """A simulated class that answers at random, ten questions to an item."""
    document, chance = curriculum_document(curriculum), random.Random(0)
    document["questions"] = [
        {"id": f"{i['id']}/{n}", "items": [i["id"]]} for i in document["items"] for n in range(10)
    ]
    ok(server.admin.put(COURSE, json=document))
    names = [question["id"] for question in document["questions"]]
    records = [
        {"student": f"s{n % students}", "question": chance.choice(names), "score": chance.getrandbits(1)}
        for n in range(students * answers)
    ]
    for start in range(0, len(records), 10_000):
        ok(server.admin.post(f"{COURSE}/evidence", json={"evidence": records[start : start + 10_000]}))
    ok(server.admin.get(f"{COURSE}/distributions"))  # stores the overlays
    return document


def timed(client: httpx.Client, method: str, address: str, **options: Any) -> float | None:
    started = time.perf_counter()
    response = client.request(method, address, **options)
    return time.perf_counter() - started if response.is_success else None


def measure(server: Server, document: dict[str, Any]) -> Iterator[tuple[str, float | None]]:
    client = server.client(ADMIN_KEY)
    client.post("/login", data={"key": ADMIN_KEY})
    item = max(document["items"], key=lambda item: len(item["prerequisites"]))["id"]
    values = {"course": "c", "student": "s1", "item": item, "model": "shipped", "name": "base.css"}
    for route in create_app().routes:
        path = getattr(route, "path", "")
        if "GET" in getattr(route, "methods", ()) and set(re.findall(r"{([\w:]+)}", path)) <= values.keys():
            address = path.format(**values) + ("?at=2100-01-01T00:00:00Z" if path.endswith("as-of") else "")
            yield f"GET {path}, the first time", timed(client, "GET", address)
            yield f"GET {path}", timed(client, "GET", address)

    yield (
        "GET class mastery as CSV",
        timed(client, "GET", f"{COURSE}/mastery", headers={"Accept": "text/csv"}),
    )
    own = ok(client.get(f"{COURSE}/evidence?student=s1"))["evidence"]
    files = {
        name: {"file": ("f", client.get(f"{COURSE}/{name}").content)}
        for name in ("file", "question-map", "network")
    }
    roster = "student,name,section\n" + "".join(f"s{n},Student {n},9A\n" for n in range(1000))
    writes: list[tuple[str, str, dict[str, Any]]] = [
        ("POST", "/students/s1/next", {}),
        ("POST", "/students/s1/tokens", {}),
        ("POST", "/reteachings", {"json": {"item": item}}),
        ("PUT", f"/left-out/{segment(document['questions'][0]['id'])}", {}),
        ("POST", "/replay", {"json": {"evidence": own}}),
        ("PUT", f"/evidence/{own[0]['id']}", {"json": own[0] | {"score": 0.5}}),
        ("DELETE", f"/evidence/{own[0]['id']}", {}),
        ("POST", "/students/s1/aliases", {"json": {"aliases": ["s2"]}}),
        ("POST", "/questions", {"json": {"questions": [{"id": "new", "items": [item]}]}}),
        ("POST", "/roster", {"files": {"file": ("f", roster)}}),
        ("PATCH", "/students", {"json": {"students": [f"s{n}" for n in range(3, 30)], "section": "9B"}}),
        ("PUT", "", {"json": document}),
        *(("POST", f"/{name}", {"files": upload}) for name, upload in files.items()),
        ("POST", "/copy", {"json": {"id": "copy"}}),
        ("POST", f"/items/{segment(item)}/rename", {"json": {"id": "renamed"}}),
        ("DELETE", "/students/s3", {}),
    ]
    for method, ending, options in writes:
        label = (
            method + " /v1/courses/{course}" + re.sub(r"(evidence|left-out|items)/[^/]+", r"\1/{id}", ending)
        )
        yield label, timed(client, method, COURSE + ending, **options)

    backup = server.folder / "backup"
    commands = (
        ["--help"], ["keys", "list"], ["imports", "list", "c"], ["network", "show", "c"],
        ["calibrations", "list", "c"], ["grades", "list"],
        ["people", "list"], ["rosters", "list", "c"], ["courses", "sheet", "c"],
        ["courses", "questions", "c"],
        ["students", "export", "s1", server.folder / "s1.html"], ["students", "erase", "s4", "--yes"],
        ["calibrate", "c"], ["backup", backup], ["restore", backup, "--replace"],
    )  # fmt: skip
    for command in commands:
        started = time.perf_counter()
        failed = server.command(*command).returncode
        words = " ".join(word for word in command if isinstance(word, str))
        yield f"masterymap {words}", None if failed else time.perf_counter() - started
    yield "DELETE /v1/courses/{course}", timed(client, "DELETE", COURSE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slowest", type=int, default=12, help="How many rows to print.")
    slowest = parser.parse_args().slowest
    seconds = {}
    for size, shape in SIZES.items():
        with Server() as server:
            seconds[size] = dict(measure(server, fill(server, *shape)))
    small, large = seconds.values()
    print("Refused:", [label for label in large if None in (small[label], large[label])])
    rows = sorted(
        ((large[label], small[label], label) for label in large if small[label] and large[label]),
        reverse=True,
    )
    print(
        f"{len(rows)} timed, {sum(row[0] < 0.1 for row in rows)} of them under 0.1 s on the large course.\n"
    )
    print("| | Small, s | Large, s |\n|---|---|---|")
    for on_large, on_small, label in rows[:slowest]:
        print(f"| `{label}` | {on_small:.2f} | {on_large:.2f} |")


if __name__ == "__main__":
    main()
