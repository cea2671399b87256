"""Requests generated from the OpenAPI document, valid and not, get replies that agree with it, and no 500."""

import os
import subprocess
import sys
from pathlib import Path

from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.server import ADMIN_KEY, Server, ok

EXAMPLES = os.environ.get("MASTERYMAP_FUZZ_EXAMPLES", "5")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_fault(postgres, tmp_path):
    # PostgreSQL is the stricter about values, so it finds all that SQLite would.
    with Server(postgres.new_database()) as server:
        ok(server.admin.put("/v1/courses/cpp", json=COURSE))
        post(server.admin, "/v1/courses/cpp", answer("ada", "q1", 1, id="a"))
        (tmp_path / "schemathesis.toml").write_text('[parameters]\n"path.course" = "cpp"\n')
        options = {
            "--header": f"Authorization: Bearer {ADMIN_KEY}",
            "--checks": CHECKS,
            "--phases": "examples,fuzzing",
            "--max-examples": EXAMPLES,
            "--seed": "1",
            "--request-timeout": "120",
            "--suppress-health-check": "all",
            # Deleting the course would leave every later request with a 404.
            "--exclude-name": "DELETE /v1/courses/{course}",
            # With no site registered, the service calls none of the made-up addresses.
            "--exclude-path-regex": "^/v1/(moodle-sites|platforms|registration-links)",
        }
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        command += [f"{name}={value}" for name, value in options.items()]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=1500)
        errors = [line for line in server.log.read_text().splitlines() if '"level":"error"' in line]
        assert (run.returncode, errors) == (0, []), run.stdout[-6000:] + run.stderr[-2000:]
        assert "Fuzzing" in run.stdout
