"""Times are stored as whole microseconds since 1970 UTC, which both databases keep exactly."""

import time
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import AwareDatetime, BeforeValidator

SECOND = 1_000_000
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> int:
    return time.time_ns() // 1000


def to_microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def _written_as_date(value: Any) -> Any:
    # pydantic would also take a number, and guess whether it counts seconds or milliseconds.
    if isinstance(value, datetime) or (isinstance(value, str) and value[4:5] == "-"):
        return value
    raise ValueError("a time is ISO 8601 with a zone, such as 2026-03-02T09:14:00Z")


Time = Annotated[AwareDatetime, BeforeValidator(_written_as_date)]
