"""What a school's server does beside its requests: a Moodle sync, and courses that calibrate themselves."""

import threading
from contextlib import contextmanager, suppress
from itertools import cycle

import httpx

from tests.conftest import COURSE
from tests.lms.moodle import Moodle
from tests.lms.steps import assert_marks_are_moodles, connect, every, sync
from tests.server import ADMIN_KEY, ok

PATH = "/v1/courses/synced"
# The tests' servers put calibration off. Here a course is refitted as often as the service allows.
CALIBRATING = {"MASTERYMAP_CALIBRATION_DELAY_SECONDS": "1"}
_SYNC_SECONDS = 2


@contextmanager
def syncing(server):
    """Every two seconds the stand-in Moodle regrades and marks essays, or takes that back, and is synced.

    At the end every stored mark must be Moodle's own.
    """
    stop, client = threading.Event(), server.client(ADMIN_KEY)

    def keep_syncing(moodle):
        for truth in cycle(["truth.csv", "truth-before.csv"]):
            if stop.wait(_SYNC_SECONDS):
                return
            moodle.load(truth)
            with suppress(httpx.TransportError):  # The server may be down.
                client.post(f"{PATH}/moodle/sync")

    with Moodle() as moodle:
        ok(server.admin.put(PATH, json=COURSE))
        connect(server, PATH, moodle)
        mapped = [
            {"id": q["id"], "items": ["parts"]} for q in every(client, f"{PATH}/questions", "questions")
        ]
        ok(client.post(f"{PATH}/questions", json={"questions": mapped}))
        (thread := threading.Thread(target=keep_syncing, args=[moodle])).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
        # Twice, since the first request may join a sync that began before the last change.
        sync(server, PATH)
        sync(server, PATH)
        assert_marks_are_moodles(server, PATH, moodle)
