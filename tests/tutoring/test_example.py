import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.data import ROOT
from tests.server import ok
from tests.tutoring import simulated as sim


def test_the_adaptive_quiz_runs_with_only_an_lms_key(sqlite_server, course_id):
    server, course, student = sqlite_server, f"/v1/courses/{course_id}", "https://lms.example.org/user/7"
    document = sim.course_document(sim.generated_course(30, np.random.default_rng(0)))
    ok(server.admin.put(course, json=document))
    run = subprocess.run(
        [sys.executable, ROOT / "docs" / "examples" / "adaptive_quiz.py", server.url, course_id, student],
        env=os.environ | {"MASTERYMAP_KEY": server.new_key("lms", course_id), "NO_PROXY": "127.0.0.1"},
        input="1\n0\n" * 10,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    records = ok(server.admin.get(f"{course}/evidence", params={"student": student}))["evidence"]
    assert [record["score"] for record in records] == [1, 0] * 10
    assert len({record["question"] for record in records}) == 20
    assert "Work on “" in run.stdout


def test_a_client_generated_from_openapi_runs_the_same_quiz(sqlite_server, course_id, tmp_path, monkeypatch):
    server, student = sqlite_server, "https://lms.example.org/user/7"
    document = sim.course_document(sim.generated_course(30, np.random.default_rng(0)))
    ok(server.admin.put(f"/v1/courses/{course_id}", json=document))
    openapi = ok(server.anonymous.get("/openapi.json"))
    names = [one["operationId"] for path in openapi["paths"].values() for one in path.values()]
    assert [name for name in names if names.count(name) > 1 or len(name) > 30] == []
    (tmp_path / "openapi.json").write_text(json.dumps(openapi))
    workbook = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    config = {"post_hooks": [], "content_type_overrides": {workbook: "application/octet-stream"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    options = "--path openapi.json --config config.json --meta none --output-path generated --fail-on-warning"
    command = [Path(sys.executable).with_name("openapi-python-client"), "generate", *options.split()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr

    monkeypatch.syspath_prepend(tmp_path)
    from generated import AuthenticatedClient, models
    from generated.api.evidence import add_evidence
    from generated.api.tutoring import choose_next_question, read_next_steps

    key, asked = server.new_key("lms", course_id), []
    with AuthenticatedClient(server.url, key, httpx_args={"trust_env": False}) as client:
        for score in (1, 0) * 5:
            step = choose_next_question.sync(course_id, student, client=client, body=models.NextRequest())
            record = models.RecordDocument(student=student, question=step.question, score=score)
            receipt = add_evidence.sync(course_id, client=client, body=models.EvidenceBody([record]))
            assert receipt.accepted == 1
            asked.append(step.question)
        assert len(set(asked)) == 10
        assert "Work on “" in read_next_steps.sync(course_id, student, client=client).summary
