"""A job's file, kept in the database in parts, so that no process or transaction holds all of it."""

import hashlib
import math
from collections.abc import Mapping
from functools import partial
from typing import Any, BinaryIO

import orjson
from sqlalchemy import Connection, delete, insert, select, update

from app.access.callers import Caller
from app.errors import Invalid
from app.jobs import queue
from app.jobs.schemas import JobStarted
from app.jobs.tables import job_inputs, jobs, upload_parts
from app.kit import times
from app.kit.db.database import Database

PART_BYTES = 2 * 1024 * 1024
_PARTS_AT_ONCE = 4
# If the server dies while storing a file, its job is claimed after this long, and fails.
_TIME_TO_STORE = 600 * times.SECOND


def enqueue_with_file(
    database: Database,
    caller: Caller,
    kind: str,
    file: BinaryIO,
    *,
    course_pk: int | None = None,
    arguments: Mapping[str, Any] | None = None,
) -> JobStarted:
    """Queue a job on a file. While the same caller's same request is under way, that job is given instead."""
    file.seek(0)
    digest = hashlib.sha256(orjson.dumps([kind, course_pk, arguments, caller], default=repr))
    while part := file.read(PART_BYTES):
        digest.update(part)
    fingerprint, size = digest.hexdigest(), file.tell()

    def begin(connection: Connection) -> tuple[str, bool]:
        same = select(job_inputs.c.job_id).where(job_inputs.c.fingerprint == fingerprint)
        if job_id := connection.scalar(same):
            return job_id, False
        job_id = queue.enqueue(connection, caller, kind, course_pk=course_pk, arguments=arguments).job
        connection.execute(
            update(job_inputs)
            .where(job_inputs.c.job_id == job_id)
            .values(fingerprint=fingerprint, upload_size=size)
        )
        _add_parts(connection, job_id, file, first=0)
        return job_id, True

    job_id, is_new = database.write(begin)
    if is_new:
        for first in range(_PARTS_AT_ONCE, math.ceil(size / PART_BYTES), _PARTS_AT_ONCE):
            database.write(partial(_add_parts, job_id=job_id, file=file, first=first))
    return JobStarted(job=job_id)


def _add_parts(connection: Connection, job_id: str, file: BinaryIO, *, first: int) -> None:
    """Store the next few parts. No worker can claim the job until the last has been stored."""
    size = file.seek(0, 2)
    file.seek(first * PART_BYTES)
    for position in range(first, first + _PARTS_AT_ONCE):
        if data := file.read(PART_BYTES):
            connection.execute(insert(upload_parts), {"job_id": job_id, "position": position, "data": data})
    wait_until = 0 if file.tell() >= size else times.now() + _TIME_TO_STORE
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(lease_until=wait_until))


def copy_upload(database: Database, job_id: str, target: BinaryIO, *, size: int) -> None:
    own, position = select(upload_parts.c.data).where(upload_parts.c.job_id == job_id), 0
    while target.tell() < size:
        with database.read() as connection:
            data = connection.scalar(own.where(upload_parts.c.position == position))
        if data is None:
            raise Invalid("The file did not arrive whole. Send it again.")
        target.write(data)
        position += 1
    target.seek(0)


def drop_ended_parts(connection: Connection) -> bool:
    """Delete a few parts of the files whose jobs have ended. Tells whether more may be left."""
    ended = select(upload_parts.c.job_id, upload_parts.c.position).where(
        upload_parts.c.job_id.not_in(select(job_inputs.c.job_id))
    )
    some = connection.execute(ended.limit(_PARTS_AT_ONCE)).all()
    for job_id, position in some:
        connection.execute(
            delete(upload_parts).where(upload_parts.c.job_id == job_id, upload_parts.c.position == position)
        )
    return len(some) == _PARTS_AT_ONCE


def tidy_up(database: Database) -> None:
    """Forget old jobs, and whatever is left of ended jobs' files."""
    while database.write(drop_ended_parts):
        pass
    database.write(queue.forget_old_jobs)
