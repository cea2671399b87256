"""Clearing from the disk what was just deleted. On SQLite a long read, such as a backup, delays that."""

from app.access.callers import Caller
from app.jobs import queue
from app.jobs.schemas import JobStarted
from app.jobs.work import Ending, Job
from app.kit.db.database import Database


def purge_or_queue(database: Database, caller: Caller) -> JobStarted | None:
    """None if the disk is clear, or else the job that will clear it."""
    if database.purge():
        return None
    return database.write(lambda connection: queue.enqueue(connection, caller, "purge"))


def run(job: Job) -> Ending:
    while not job.database.purge():
        job.progress(0)
    return {}
