"""Killed processes, a full disk and a database that goes away."""

import resource
import time
from contextlib import suppress

import psutil

from tests.conftest import COURSE
from tests.durability.traffic import Traffic, all_evidence, crash_repeatedly
from tests.helpers import answer, post, refusal
from tests.postgres import Postgres
from tests.server import Server, ok

PATH = "/v1/courses/c"
SHEET = "student,question,score,time\n" + "".join(
    f"s{n % 50},q{n % 3 + 1},{n % 2},2026-03-02T09:00:00.{n:06}Z\n" for n in range(45_000)
)


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def test_nothing_acknowledged_is_lost_to_sigkill(new_database_url):
    with Server(new_database_url()) as server:
        ok(server.admin.put(PATH, json=COURSE))
        traffic = Traffic(PATH)
        crash_repeatedly(server, traffic, times=3)
        assert traffic.statuses.keys() == {200, None}
        traffic.check(server.admin, server.database_url)


def test_sigterm_lets_requests_in_flight_finish(new_database_url):
    with Server(new_database_url()) as server:
        ok(server.admin.put(PATH, json=COURSE))
        traffic = Traffic(PATH)
        with traffic.flowing(server.admin):
            traffic.wait_for(30)
            server.stop()
        assert "Application shutdown complete" in server.log.read_text()
        server.start()
        assert traffic.check(server.admin, server.database_url) == sum(map(len, traffic.acknowledged))


def test_an_import_survives_the_death_of_its_worker_and_then_of_its_server(new_database_url):
    with Server(new_database_url(), environment={"MASTERYMAP_JOB_LEASE_SECONDS": "4"}) as server:
        ok(server.admin.put(PATH, json=COURSE))
        started = server.admin.post(
            f"{PATH}/imports", files={"file": ("marks.csv", SHEET)}, data={"max_points": "1"}
        )

        def workers():
            with suppress(psutil.NoSuchProcess):
                return [
                    p
                    for p in psutil.Process(server.process.pid).children()
                    if "spawn_main" in " ".join(p.cmdline())
                ]

        eventually(lambda: ok(server.admin.get(f"/v1/jobs/{started.json()['job']}"))["progress"] >= 0.3)
        (first,) = workers()
        first.kill()
        second = eventually(lambda: [worker for worker in workers() or [] if worker != first])[0]
        server.process.kill()
        eventually(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)
        server.start()
        assert server.result(started)["accepted"] == 45_000
        cells = [s["items"] for s in ok(server.admin.get(f"{PATH}/mastery"))["students"]]
        assert sum(items["parts"]["evidence"] for items in cells) == 15_000


def test_a_disk_that_takes_no_more_gives_503_until_there_is_room():
    with Server() as server:
        ok(server.admin.put(PATH, json=COURSE))
        post(server.admin, PATH, answer("ada", "q1", 1, id="before"), mastery=True)
        batch = {"evidence": [answer("bo", "q1", 1, id=f"r{n}") for n in range(10_000)]}
        # A cap on file size fails a write just as a full disk does, and needs no privilege.
        room = (server.folder / "test.db-wal").stat().st_size + 100_000
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        refused = server.admin.post(f"{PATH}/evidence", json=batch)
        assert "space" in refusal(refused, 503)
        assert int(refused.headers["retry-after"]) > 0
        assert [record["id"] for record in all_evidence(server.admin, PATH)] == ["before"]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert ok(server.admin.post(f"{PATH}/evidence", json=batch))["accepted"] == 10_000


def test_the_service_rides_out_a_crash_of_postgresql():
    with Postgres() as postgres, Server(postgres.new_database()) as server:
        ok(server.admin.put(PATH, json=COURSE))
        traffic = Traffic(PATH)
        with traffic.flowing(server.admin):
            traffic.wait_for(30)
            postgres.stop()
            refused = server.admin.get(PATH)
            assert refusal(refused, 503)
            assert int(refused.headers["retry-after"]) > 0
            assert [server.anonymous.get(path).status_code for path in ("/healthz", "/livez")] == [503, 200]
            postgres.start()
            traffic.wait_for(30)
        assert traffic.statuses.keys() == {200, 503}
        traffic.check(server.admin, server.database_url)
        sheet = {
            "file": ("marks.csv", "student,question,score,maximum,time\nada,q1,1,1,2026-03-02T09:00:00Z\n")
        }
        assert server.result(server.admin.post(f"{PATH}/imports", files=sheet))["accepted"] == 1
