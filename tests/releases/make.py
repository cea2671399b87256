"""Write this release's database, filled with simulated data, and what the API reads from it."""

import gzip
import json
import random
from importlib.metadata import version
from pathlib import Path

from tests.access.accounts import member
from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.server import Server, ok

HERE = Path(__file__).parent
PATH = "/v1/courses/fractions"
LISTS = ("", "/questions", "/students", "/evidence", "/mastery", "/imports", "/inbox", "/calibration")
LISTS += ("/rosters", "/members", "/reteachings", "/final-marks")


def fill(server):
    admin, chance = server.admin, random.Random(1)
    items = [*COURSE["items"][:4], {"id": "time", "title": "Zeit", "table": [[0.1, 0.2, 0.3, 0.4]]}]
    ok(admin.put(PATH, json=COURSE | {"items": items}))
    chances = {"q1": 0.95, "q2": 0.6, "q3": 0.1}
    drawn = [(f"s{n % 25}", question, n) for n in range(200) for question in chances]
    post(
        admin, PATH, *(answer(s, q, int(chance.random() < chances[q]), n, id=f"{q}-{n}") for s, q, n in drawn)
    )
    post(admin, PATH, {"student": "Zoë", "item": "add", "state": "F"}, answer("Zoë", "unmapped", 1 / 3))
    post(admin, PATH, {"student": "17", "item": "time", "likelihood": {"E": 0.7, "F": 0.5, "A": 0.2, "N": 0}})
    ok(admin.put(f"{PATH}/evidence/q1-0", json=answer("s0", "q1", 0.5)))
    ok(admin.delete(f"{PATH}/evidence/q2-0"))
    ok(admin.post(f"{PATH}/roster", files={"file": ("class.csv", "student,name,section\nZoë,Zoë B.,9B\n")}))
    ok(admin.post(f"{PATH}/students/Zoë/aliases", json={"aliases": ["17"]}))
    for mark in (1, 2):
        sheet = f"student,question,score,maximum,time\ns1,q3,{mark},2,2026-03-03T09:00:00Z\n"
        server.result(admin.post(f"{PATH}/imports", files={"file": ("marks.csv", sheet)}))
    lms = server.client_as("lms", "fractions")
    statement = {
        "actor": {"mbox": "mailto:ada@example.org"},
        "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
        "object": {"id": "https://quiz.example.org/q/1"},
        "result": {"success": True},
    }
    ok(lms.post("/xapi/statements", json=[statement, statement | {"actor": {}}]))
    ok(
        admin.patch(
            f"{PATH}/students", json={"students": ["s1"], "section": "9A", "since": "2026-03-02T10:00:00Z"}
        )
    )
    ok(admin.post(f"{PATH}/reteachings", json={"item": "add", "date": "2026-03-03"}))
    ok(admin.put(f"{PATH}/left-out/q2"))
    ok(admin.delete(f"{PATH}/students/s24"))
    member(server, "fractions", "teacher")
    final = "student,mark\n" + "".join(f"s{n},{30 + 2 * n}\n" for n in range(24))
    bands = {"bands": '{"A": 70, "B": 50, "Fail": 0}', "scale": "[0, 100]"}
    ok(admin.post(f"{PATH}/final-marks", files={"file": ("final.csv", final)}, data=bands))
    assert server.result(admin.post(f"{PATH}/calibration"))["active"]
    marks = [(first, first + chance.randint(-8, 8)) for first in (chance.randint(30, 90) for _ in range(150))]
    past = "term,final\n" + "".join(f"{first},{final}\n" for first, final in marks)
    options = {"target": "final", "bands": '{"A": 70, "B": 50, "Fail": 0}', "earlier_grades": '["term"]'}
    for algorithm in ("iwhnb", "iwhnb-tuned", "tan", "aode"):
        data = options | {"subject": algorithm, "algorithm": algorithm}
        server.result(admin.post("/v1/grades/models", files={"file": ("past.csv", past)}, data=data))
        yield "POST", "/v1/grades/predictions", {"subject": algorithm, "students": [{"term": 68}]}
    yield from (("GET", PATH + ending, None) for ending in LISTS)
    yield "GET", "/v1/grades/models?subject=tan", None
    yield "GET", "/v1/audit?course=fractions", None


def main():
    release = version("masterymap")
    with Server() as server:
        teacher = server.new_key("teacher", "fractions")
        requests = list(fill(server))
        replies = [
            [*asked, ok(server.admin.request(asked[0], asked[1], json=asked[2]))] for asked in requests
        ]
        server.stop()
        (HERE / f"{release}.db.gz").write_bytes(gzip.compress((server.folder / "test.db").read_bytes()))
    expected = json.dumps({"teacher": teacher, "replies": replies})
    (HERE / f"{release}.json.gz").write_bytes(gzip.compress(expected.encode()))


if __name__ == "__main__":
    main()
