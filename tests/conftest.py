import os
import sys
import uuid
from contextlib import closing
from importlib import import_module

import pytest

from app.kit.db.database import Database
from app.kit.db.migrate import migrate
from tests.postgres import Postgres
from tests.server import Server, ok

# pygal installs an import hook without `find_spec`, on which pytest's collection would fail.
import_module("pygal")
sys.meta_path[:] = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]

COURSE = {
    "title": "Fractions",
    "items": [
        {"id": "parts"},
        {"id": "compare", "prerequisites": ["parts"]},
        {"id": "add", "prerequisites": ["parts"]},
        {"id": "problems", "prerequisites": ["compare", "add"]},
        {"id": "time"},
    ],
    "questions": [
        {"id": "q1", "items": ["parts"]},
        {"id": "q2", "items": ["compare"]},
        {"id": "q3", "items": ["compare", "add"]},
    ],
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has the data, PostgreSQL and a browser, so a skip there means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database_url(request, tmp_path_factory):
    """Makes empty databases, of each kind in turn."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('database') / 'test.db'}"


@pytest.fixture
def database(new_database_url):
    """A migrated database of the test's own, for calling functions without a server."""
    with closing(Database(new_database_url())) as opened:
        migrate(opened)
        yield opened


@pytest.fixture(scope="session")
def sqlite_server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def postgresql_server(postgres):
    with Server(postgres.new_database()) as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def server(request):
    """A server that all tests share, on each database in turn. Tests keep apart by their course ids."""
    running = request.getfixturevalue(f"{request.param}_server")
    start = running.log.stat().st_size
    yield running
    # pytest shows this if the test failed.
    print(
        *(line for line in running.log.read_bytes()[start:].decode().splitlines() if '"info"' not in line),
        sep="\n",
    )


@pytest.fixture
def course_id():
    return f"c-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def course(server, course_id):
    """The path of a new course that holds COURSE."""
    ok(server.admin.put(f"/v1/courses/{course_id}", json=COURSE))
    return f"/v1/courses/{course_id}"
