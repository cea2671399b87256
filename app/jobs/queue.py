"""The job table as a queue: each job is claimed by one server at a time, under a lease."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from app.access.callers import Caller, find_in_course, require_role
from app.access.tables import course_ids
from app.errors import NotFound, problem_document
from app.jobs.schemas import JobStarted, JobState
from app.jobs.tables import job_inputs, jobs
from app.kit import times

MAX_ATTEMPTS = 3
KEPT_FOR = 7 * times.DAY
_UNDER_WAY = jobs.c.status.in_(["queued", "running"])
_UNCLAIMED = _UNDER_WAY & (jobs.c.lease_until < bindparam("now"))
_CLAIMABLE = _UNCLAIMED & jobs.c.kind.in_(bindparam("kinds"))
_WAITING = select(jobs.c.kind, func.min(jobs.c.created_at)).where(_UNCLAIMED).group_by(jobs.c.kind)


class Lease(NamedTuple):
    job_id: str
    attempt: int


class LeaseLost(Exception):
    """The job was given to another worker, or deleted with its course."""


def enqueue(
    connection: Connection,
    caller: Caller,
    kind: str,
    *,
    course_pk: int | None = None,
    arguments: Mapping[str, Any] | None = None,
) -> JobStarted:
    job_id = secrets.token_hex(12)
    who: dict[str, object] = {"key_id": caller.key_id, "key_name": caller.name, "key_role": caller.role}
    who |= {"person_id": caller.person_id, "sections": caller.sections}
    waiting = {"status": "queued", "progress": 0, "attempt": 0, "lease_until": 0, "created_at": times.now()}
    connection.execute(insert(jobs), {"id": job_id, "kind": kind, "course_pk": course_pk, **who, **waiting})
    connection.execute(insert(job_inputs), {"job_id": job_id, "arguments": arguments or {}})
    return JobStarted(job=job_id)


def enqueue_once(connection: Connection, caller: Caller, kind: str, *, course_pk: int) -> JobStarted:
    """Queue a job, or give the course's job of this kind that is under way. The course must be locked."""
    return under_way(connection, kind, course_pk=course_pk) or enqueue(
        connection, caller, kind, course_pk=course_pk
    )


def under_way(connection: Connection, kind: str, *, course_pk: int) -> JobStarted | None:
    same = select(jobs.c.id).where(_UNDER_WAY, jobs.c.kind == kind, jobs.c.course_pk == course_pk)
    job_id = connection.scalar(same.limit(1))
    return JobStarted(job=job_id) if job_id else None


def find_repeated(
    connection: Connection, caller: Caller, kind: str, *, course_pk: int, arguments: Mapping[str, Any]
) -> JobStarted | None:
    """The job under way that this caller started with the same request, as by an earlier press."""
    own = {"kind": kind, "course_pk": course_pk, "key_id": caller.key_id, "person_id": caller.person_id}
    same = select(jobs.c.id, job_inputs.c.arguments).join_from(jobs, job_inputs)
    same = same.where(_UNDER_WAY, *(jobs.c[column] == value for column, value in own.items()))
    return next(
        (JobStarted(job=job.id) for job in connection.execute(same) if job.arguments == arguments), None
    )


def read_job(connection: Connection, caller: Caller, job_id: str) -> JobState:
    """A course's job is for those who see every student that its starter saw. Any other is its starter's."""
    query = select(jobs, course_ids.c.name.label("course")).where(jobs.c.id == job_id)
    job = connection.execute(
        query.outerjoin_from(jobs, course_ids, course_ids.c.id == jobs.c.course_pk)
    ).first()
    if job is None:
        reached = False
    elif job.course is None:
        reached = caller.role == "admin" or (job.key_id, job.person_id) == (caller.key_id, caller.person_id)
    elif there := find_in_course(connection, caller, job.course):
        require_role(there, ["viewer"])
        reached = there.covers(job.sections)
    else:
        reached = False
    if job is None or not reached:
        raise NotFound(f"There is no job {job_id!r} that you can reach.")
    return JobState(**job._asdict(), error=job.problem and job.problem["detail"])


def longest_waits(connection: Connection) -> dict[str, int]:
    """For each kind of job that can be claimed, the microseconds since its oldest was queued."""
    now = times.now()
    return {kind: now - queued for kind, queued in connection.execute(_WAITING, {"now": now})}


def claim(connection: Connection, *, kinds: Sequence[str], duration: int) -> Lease | None:
    oldest = select(*jobs.c["id", "attempt", "pauses"]).where(_CLAIMABLE).order_by(jobs.c.created_at).limit(1)
    job = connection.execute(
        oldest.with_for_update(skip_locked=True), {"kinds": kinds, "now": times.now()}
    ).first()
    if job is None:
        return None
    lease = Lease(job.id, job.attempt + 1)
    running = {"status": "running", "attempt": lease.attempt, "lease_until": times.now() + duration}
    connection.execute(update(jobs).where(jobs.c.id == job.id).values(running))
    if lease.attempt - job.pauses > MAX_ATTEMPTS:
        cause = f"The job's worker stopped {MAX_ATTEMPTS} times before it could finish."
        finish(connection, lease, problem=problem_document(500, cause))
        return None
    return lease


def claim_new(connection: Connection, started: JobStarted, *, duration: int) -> Lease:
    """Claim a job in the transaction that queued it, to run it at once."""
    running = {"status": "running", "attempt": 1, "lease_until": times.now() + duration}
    connection.execute(update(jobs).where(jobs.c.id == started.job).values(running))
    return Lease(started.job, 1)


def hold(connection: Connection, lease: Lease, **values: Any) -> None:
    """Set columns of a job, or raise if its lease has passed to another. Locks it until the commit."""
    held = (jobs.c.id == lease.job_id) & (jobs.c.attempt == lease.attempt) & (jobs.c.status == "running")
    if not connection.execute(update(jobs).where(held).values({"status": "running", **values})).rowcount:
        raise LeaseLost


def finish(
    connection: Connection,
    lease: Lease,
    *,
    result: Mapping[str, Any] | None = None,
    problem: Mapping[str, Any] | None = None,
) -> None:
    if problem is None:
        hold(connection, lease, status="done", progress=1, result=result)
    else:
        hold(connection, lease, status="failed", problem=problem)
    connection.execute(delete(job_inputs).where(job_inputs.c.job_id == lease.job_id))


def forget_old_jobs(connection: Connection) -> None:
    """Results can name students, so they are not kept for ever."""
    ended = jobs.c.status.in_(["done", "failed"])
    connection.execute(delete(jobs).where(ended, jobs.c.created_at < times.now() - KEPT_FOR))
