import os
import subprocess
import sys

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
