"""Handlers that the runner's tests hand to real child processes."""

import os
import time
from pathlib import Path

from app.access import audit
from app.access.callers import COMMAND_LINE
from app.errors import Invalid


def count_bytes(job):
    job.progress(0.5)

    def last_write(connection):
        audit.record(connection, job.caller, "test.finish")
        return {"bytes": len(job.upload.read()), "process": os.getpid()}

    return last_write


def refuse(job):
    raise Invalid("Row 3 has no mark.", row=3)


def go_wrong(job):
    raise KeyError("a student's id")


def die_once(job):
    marker = Path(job.arguments["marker"])
    if not marker.exists():
        marker.touch()
        os._exit(1)
    return count_bytes(job)


def never_end(job):
    time.sleep(600)


def tick(database):
    database.write(lambda connection: audit.record(connection, COMMAND_LINE, "test.tick"))
