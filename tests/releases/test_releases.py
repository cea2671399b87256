"""A database of every release opens whole: in place on SQLite, and restored to PostgreSQL."""

import gzip
import json
import time
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.helpers import refusal
from tests.server import Server, ok

HERE = Path(__file__).parent
RELEASES = sorted(path.name.removesuffix(".db.gz") for path in HERE.glob("*.db.gz"))


def assert_holds(got, expected):
    """A later release may add fields."""
    if isinstance(expected, dict):
        for field, value in expected.items():
            assert_holds(got[field], value)
    elif isinstance(expected, list):
        for one, other in zip(got, expected, strict=True):
            assert_holds(one, other)
    else:
        assert got == (pytest.approx(expected, abs=1e-9) if isinstance(expected, float) else expected)


def after_the_new_model(server, path, reply):
    """Release 0.1.0's calibration is retired and its course refitted, so only its figures may move."""
    if path.endswith("/mastery"):
        for student in reply["students"]:
            student["items"] = {
                item: {"evidence": cell["evidence"]} for item, cell in student["items"].items()
            }
    elif path.endswith("/calibration"):
        deadline = time.monotonic() + 120
        while not ok(server.admin.get(path))["active"] and time.monotonic() < deadline:
            time.sleep(0.1)
        (old,) = reply["versions"]
        kept = {field: old[field] for field in ("version", "created_at", "students", "answers")}
        refusal(server.admin.post(f"{path}/1/activation"), 409)
        return {
            "active": 2,
            "versions": [{"answers": old["answers"]}, kept | {"active": False, "retired": True}],
        }
    elif path.startswith("/v1/audit"):
        ((name, entries),) = ((name, value) for name, value in reply.items() if name != "next")
        return {name: [{"action": "calibration.activate", "detail": "version 2"}, *entries]}
    return reply


def test_this_release_has_its_database():
    assert version("masterymap") in RELEASES


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_database_opens_whole(release, kind, tmp_path, request):
    stored = tmp_path / "school.db"
    stored.write_bytes(gzip.decompress((HERE / f"{release}.db.gz").read_bytes()))
    expected = json.loads(gzip.decompress((HERE / f"{release}.json.gz").read_bytes()))
    url = f"sqlite:///{stored}" if kind == "sqlite" else request.getfixturevalue("postgres").new_database()
    with Server(url) as server:
        if kind == "postgresql":
            assert server.command("restore", stored).returncode == 0
        assert server.client(expected["teacher"]).get("/v1/courses/fractions").status_code == 200
        for method, path, body, reply in expected["replies"]:
            if release == "0.1.0":
                reply = after_the_new_model(server, path, reply)
            assert_holds(ok(server.admin.request(method, path, json=body)), reply)
