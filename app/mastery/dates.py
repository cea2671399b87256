"""The date that figures are read on."""

from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time
from typing import Annotated, Any

from fastapi import Query
from pydantic import AfterValidator, BeforeValidator
from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse
from app.evidence.latest import latest_time
from app.kit import times


def _day_at(moment: time) -> BeforeValidator:
    def complete(value: Any) -> Any:
        if isinstance(value, str) and len(value) == len("2026-03-02"):
            return datetime.combine(date.fromisoformat(value), moment, UTC)
        return value

    return BeforeValidator(complete)


def _in_range(moment: datetime | None) -> datetime | None:
    # The reply gives it back in UTC, which the first and the last day of the calendar may overflow.
    if moment and not MINYEAR < moment.year < MAXYEAR:
        raise ValueError("that year is out of range")
    return moment


Until = Annotated[times.Time, _day_at(time.max), Query(description="A time, or a date for its end in UTC.")]
At = Annotated[
    times.Time | None,
    _day_at(time.max),
    AfterValidator(_in_range),
    Query(description="Figures as of this time, or of this date's end in UTC. Default: the latest evidence."),
]
Since = Annotated[
    times.Time | None,
    _day_at(time.min),
    AfterValidator(_in_range),
    Query(description="A time, or a date for its start in UTC."),
]


def microseconds(moment: datetime | None) -> int | None:
    return None if moment is None else times.to_microseconds(moment)


def reading_time(connection: Connection, compiled: CompiledCourse, at: int | None = None) -> int:
    """The time to age figures to: `at`, or else that of the latest evidence, and now at most.

    The model ages by whole days. So a finished course keeps its figures.
    """
    if at is not None:
        return at
    latest = latest_time(connection, compiled)
    return times.now() if latest is None else min(latest, times.now())
