"""Prometheus metrics. Labels hold route patterns and job states, never an id."""

import os
from functools import cache
from http import HTTPMethod

from prometheus_client import REGISTRY, CollectorRegistry, Gauge, Histogram, generate_latest, multiprocess
from sqlalchemy import Connection, func, select

from app.jobs.tables import jobs

# When `serve` starts several workers it sets this, and the library pools their counts in that folder.
SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_REQUESTS = Histogram(
    "masterymap_request_seconds",
    "Time to serve a request.",
    ["method", "route", "status"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10),
)
_JOBS = Gauge("masterymap_jobs", "Jobs in the database.", ["status"], multiprocess_mode="mostrecent")


def observe(method: str, route: str, status: int, seconds: float) -> None:
    _series(method if method in HTTPMethod.__members__ else "other", route, status).observe(seconds)


def render(connection: Connection) -> bytes:
    counts = dict(connection.execute(select(jobs.c.status, func.count()).group_by(jobs.c.status)).all())
    for status in ("queued", "running", "done", "failed"):
        _JOBS.labels(status).set(counts.get(status, 0))
    if SHARED_FOLDER_VARIABLE not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


@cache
def _series(method: str, route: str, status: int) -> Histogram:
    return _REQUESTS.labels(method, route, status)
