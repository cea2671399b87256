import os
import time
from functools import partial
from io import BytesIO

import pytest
from sqlalchemy import select

from app.access import audit
from app.access.callers import COMMAND_LINE
from app.jobs import queue, uploads
from app.jobs.runner import Runner
from app.jobs.tables import job_inputs, upload_parts
from app.kit.paging import Page
from tests.durability.test_failures import eventually

LONG = b"abc" * 3 * uploads.PART_BYTES
HANDLERS = {name: f"tests.jobs.handlers:{name}" for name in ("count_bytes", "refuse", "go_wrong", "die_once")}


def enqueue(database, kind, upload=b"", **inputs):
    return uploads.enqueue_with_file(database, COMMAND_LINE, kind, BytesIO(upload), **inputs).job


def state(database, job_id):
    with database.read() as connection:
        return queue.read_job(connection, COMMAND_LINE, job_id)


def test_jobs_run_once_in_a_child_and_end_with_a_result_or_a_cause(database, tmp_path, capfd):
    ids = {
        kind: enqueue(database, kind, upload=LONG, arguments={"marker": str(tmp_path / "died")})
        for kind in HANDLERS
    }
    runner = Runner(database, HANDLERS, lease_seconds=20)
    runner.start()
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline and any(
        state(database, i).status in ("queued", "running") for i in ids.values()
    ):
        time.sleep(0.05)
    eventually(lambda: not database.write(lambda c: c.execute(select(upload_parts.c.position)).first()))
    runner.stop()

    for kind in ("count_bytes", "die_once"):
        job = state(database, ids[kind])
        assert (job.status, job.progress, job.result["bytes"], job.error) == ("done", 1, len(LONG), None)
        assert job.result["process"] != os.getpid()
    refused = state(database, ids["refuse"])
    assert (refused.status, refused.error, refused.problem["row"]) == ("failed", "Row 3 has no mark.", 3)
    logged = capfd.readouterr().err
    assert "KeyError" in logged
    assert "student" not in state(database, ids["go_wrong"]).error + logged
    with database.read() as connection:
        assert connection.execute(select(job_inputs)).all() == []
        assert connection.execute(select(upload_parts)).all() == []
        assert len(audit.list_entries(connection, page=Page()).entries) == 2


def test_a_job_passes_on_when_its_lease_ends_and_fails_after_three_workers(database):
    job_id = enqueue(database, "count_bytes")
    leases = [database.write(partial(queue.claim, kinds=list(HANDLERS), duration=-1)) for _ in range(3)]
    with pytest.raises(queue.LeaseLost):
        database.write(lambda connection: queue.finish(connection, leases[0], result={}))
    assert database.write(partial(queue.claim, kinds=list(HANDLERS), duration=-1)) is None
    assert "stopped 3 times" in state(database, job_id).error


def test_a_job_under_lease_is_not_claimed_again(database):
    enqueue(database, "count_bytes")
    claims = [
        database.write(partial(queue.claim, kinds=list(HANDLERS), duration=60_000_000)) for _ in range(2)
    ]
    assert [claim is not None for claim in claims] == [True, False]


def test_a_second_press_joins_the_job_under_way(database):
    first, again, other = (enqueue(database, "count_bytes", upload=file) for file in (b"a", b"a", b"b"))
    assert first == again != other


def test_graceful_stops_do_not_count_against_a_job(database):
    job_id = enqueue(database, "count_bytes")
    for _ in range(queue.MAX_ATTEMPTS + 1):
        runner = Runner(database, {"count_bytes": "tests.jobs.handlers:never_end"}, lease_seconds=20)
        runner.start()
        eventually(lambda: not database.write(queue.longest_waits))
        runner.stop()
    assert database.write(partial(queue.claim, kinds=["count_bytes"], duration=1)).job_id == job_id


def test_a_background_kind_leaves_both_slots_free_and_a_periodic_task_runs(database):
    slow = [enqueue(database, "slow", upload=bytes(size)) for size in range(3)]
    quick = enqueue(database, "refuse")
    handlers = HANDLERS | {"slow": "tests.jobs.handlers:never_end"}
    periodic = {"tests.jobs.handlers:tick": 0.05}
    runner = Runner(database, handlers, lease_seconds=20, background=["slow"], periodic=periodic)
    runner.start()
    eventually(lambda: state(database, quick).status == "failed")
    runner.stop()
    assert [state(database, job).status for job in slow] == ["running", "queued", "queued"]
    with database.read() as connection:
        assert len(audit.list_entries(connection, page=Page()).entries) >= 2
