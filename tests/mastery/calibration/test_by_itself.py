"""A course calibrates itself."""

import time
from contextlib import closing

import pytest

from app.courses.versions import find_course
from app.kit.db.database import Database
from app.mastery.calibration import effect
from app.mastery.calibration.refit import refit
from tests.conftest import COURSE
from tests.helpers import answer, post
from tests.mastery.calibration.test_routes import a_class
from tests.server import Server, ok

TABLE = {"items": [{"id": "a", "table": [[0.4, 0.3, 0.2, 0.1]]}], "questions": [{"id": "q1", "items": ["a"]}]}


def versions(server, course):
    """The version in use, and all that are kept."""
    listed = ok(server.admin.get(f"{course}/calibration"))
    return listed["active"], [version["version"] for version in listed["versions"]]


@pytest.fixture
def refitted(server, course, course_id):
    """Does what the timer would, and gives `versions`."""
    with closing(Database(server.database_url)) as database:
        with database.read() as connection:
            course_pk = find_course(connection, course_id).pk
        yield lambda: refit(database, course_pk) or versions(server, course)


def test_posted_evidence_is_followed_by_a_fit_in_small_and_large_courses(new_database_url):
    with Server(new_database_url(), environment={"MASTERYMAP_CALIBRATION_DELAY_SECONDS": "0"}) as server:
        for name, size, mode in [("manual", 5, "manual"), ("small", 3, "auto"), ("large", 101, "auto")]:
            ok(server.admin.put(f"/v1/courses/{name}", json=COURSE | {"calibration": mode}))
            post(server.admin, f"/v1/courses/{name}", *a_class(size))
        deadline = time.monotonic() + 120
        while not all(versions(server, f"/v1/courses/{name}")[0] for name in ("small", "large")):
            assert time.monotonic() < deadline, server.log.read_text()[-2000:]
            time.sleep(0.2)
        assert versions(server, "/v1/courses/manual") == (0, [])


def test_only_a_change_makes_a_version_and_few_are_kept(server, course, refitted):
    post(server.admin, course, *a_class(2))
    assert refitted() == (0, [])
    post(server.admin, course, *a_class(3))
    assert server.result(server.admin.post(f"{course}/calibration"))["version"] == 1
    post(server.admin, course, answer("s0", "unmapped", 1))
    assert refitted() == (1, [1])
    for turn in range(7):
        post(server.admin, course, answer("s0", "q1", turn % 2))
        refitted()
    assert refitted() == (8, [8, 7, 6, 5, 4, 1])

    ok(server.admin.post(f"{course}/calibration/5/activation"))
    post(server.admin, course, answer("s0", "q1", 1))
    assert refitted()[0] == 5
    ok(server.admin.put(course, json=COURSE | {"calibration": "auto"}))
    assert refitted()[0] == 9


def test_a_fit_goes_with_its_evidence_but_a_copied_one_stays(server, course, course_id, refitted):
    post(server.admin, course, *(answer(name, "q1", 1, id=name) for name in "abc"))
    assert refitted() == (1, [1])
    ok(server.admin.post(f"{course}/copy", json={"id": f"{course_id}-next"}))
    ok(server.admin.delete(f"{course}/evidence/a"))
    assert refitted() == (0, [1])
    with closing(Database(server.database_url)) as database:
        with database.read() as connection:
            copy = find_course(connection, f"{course_id}-next")
        refit(database, copy.pk)
    assert versions(server, f"{course}-next") == (1, [1])


def test_a_fit_that_breaks_the_anchor_is_not_used(server, course, refitted, monkeypatch):
    monkeypatch.setattr(effect, "_ANCHOR_TOLERANCE", 0)
    post(server.admin, course, *a_class(5))
    assert refitted() == (0, [1])


def test_a_course_of_expert_tables_waits_to_be_asked_and_then_keeps_to_what_was_asked(
    server, course, refitted
):
    ok(server.admin.put(course, json=TABLE))
    post(server.admin, course, *a_class(5))
    assert refitted() == (0, [])
    server.result(server.admin.post(f"{course}/calibration", json={"replace_tables": True}))
    post(server.admin, course, answer("s0", "q1", 0))
    assert refitted() == (2, [2, 1])
    assert ok(server.admin.get(f"{course}/calibration"))["versions"][0]["replace_tables"]
