"""What a job's handler is given, and how one is run to its end."""

import logging
import multiprocessing
import os
import pkgutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, TypeVar

from sqlalchemy import Connection, select

from app.access.callers import Caller, as_sections
from app.access.limits import limited
from app.errors import REFUSALS, Unavailable, as_problem, problem_document
from app.jobs import queue, uploads
from app.jobs.queue import Lease, LeaseLost
from app.jobs.tables import job_inputs, jobs
from app.kit.db.database import Database
from app.kit.logs import configure_logging
from app.kit.runtime import collect_garbage_rarely

T = TypeVar("T")
Result = dict[str, Any]
# A result, or a last write that gives it. That write commits with the job's end, so it happens once.
Ending = Result | Callable[[Connection], Result]
log = logging.getLogger(__name__)
_PROGRESS_SECONDS = 0.25


@dataclass(frozen=True)
class Job:
    """A handler may be run again after a crash, so whatever it commits early must be safe to repeat."""

    database: Database
    caller: Caller
    course_pk: int | None
    arguments: Mapping[str, Any]
    upload: BinaryIO
    progress: Callable[[float], None]
    lease: Lease | None = None  # None when a command runs the handler itself.

    def write(self, change: Callable[[Connection], T]) -> T:
        """Commit a step, unless the job has passed to another worker."""

        def fenced(connection: Connection) -> T:
            changed = change(connection)
            # Last, so that locks are always taken course first and job second.
            if self.lease:
                queue.hold(connection, self.lease)
            return changed

        return self.database.write(fenced)


Handler = Callable[[Job], Ending]


def prepare_child() -> None:
    """Tie a worker process to its server: Ctrl-C is the server's to handle, and its death ends both."""
    configure_logging()
    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(5)  # When cores are short, requests come first.

    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()


def run_claimed(database_url: str, handlers: Mapping[str, str], lease: Lease) -> None:
    """Run a job in this process, and store its result or its failure."""
    database = Database(database_url)
    try:
        with suppress(LeaseLost), tempfile.TemporaryFile() as upload:
            _run(database, handlers, lease, upload)
        while database.write(uploads.drop_ended_parts):
            pass
    finally:
        database.close()


def _run(database: Database, handlers: Mapping[str, str], lease: Lease, upload: BinaryIO) -> None:
    with database.read() as connection:
        query = select(jobs, job_inputs).join(job_inputs).where(jobs.c.id == lease.job_id)
        row = connection.execute(query).first()
    if row is None:
        raise LeaseLost
    caller = Caller(row.key_id, row.key_name, row.key_role, row.person_id, as_sections(row.sections))
    database = limited(database, caller)
    job = Job(database, caller, row.course_pk, row.arguments, upload, _reporter(database, lease), lease)

    def finish(connection: Connection, ending: Ending | None = None, problem: Result | None = None) -> None:
        queue.finish(
            connection, lease, result=ending(connection) if callable(ending) else ending, problem=problem
        )
        uploads.drop_ended_parts(connection)

    try:
        uploads.copy_upload(database, lease.job_id, upload, size=row.upload_size)
        database.write(partial(finish, ending=pkgutil.resolve_name(handlers[row.kind])(job)))
        return
    except (LeaseLost, Unavailable):
        raise  # Not the job's fault: it runs again when its lease ends.
    except REFUSALS as refusal:
        problem = as_problem(refusal).document()
    except Exception:
        log.exception("job failed", extra={"fields": {"job": lease.job_id, "kind": row.kind}})
        problem = problem_document(500, "The job met an internal error. The server's log has its place.")
    database.write(partial(finish, problem=problem))


def _reporter(database: Database, lease: Lease) -> Callable[[float], None]:
    reported = 0.0

    def report(fraction: float) -> None:
        nonlocal reported
        if time.monotonic() - reported >= _PROGRESS_SECONDS:
            database.write(lambda connection: queue.hold(connection, lease, progress=float(fraction)))
            reported = time.monotonic()

    return report
