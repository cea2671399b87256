import json
import uuid

from tests.data import ROOT
from tests.server import ok

LMS_COURSE = "http://adlnet.gov/expapi/activities/course"


def sample(name):
    return json.loads((ROOT / "tests" / "samples" / name).read_text(encoding="utf-8"))


def answered(student="ada", question="q1", *, right=True, course=None, **changes):
    statement = {
        "id": str(uuid.uuid4()),
        "actor": {"name": "Ada Quill", "mbox": f"mailto:{student}@example.org"},
        "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
        "object": {"id": question},
        "result": {"success": right, "response": "my own words"},
        "timestamp": "2026-03-02T09:14:07Z",
    }
    if course:
        statement["context"] = {
            "contextActivities": {"parent": {"id": course, "definition": {"type": LMS_COURSE}}}
        }
    return statement | changes


def voiding(statement):
    target = {"objectType": "StatementRef", "id": statement["id"]}
    return answered(verb={"id": "http://adlnet.gov/expapi/verbs/voided"}, object=target)


def send(client, body):
    return ok(client.post("/xapi/statements", json=body, headers={"X-Experience-API-Version": "1.0.3"}))


def stored(server, course):
    return ok(server.admin.get(f"{course}/evidence"))["evidence"]
