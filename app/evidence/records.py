"""A record, the form that every way in arrives at."""

from typing import NamedTuple

from app.kit import times
from app.kit.fields import ID_RULE, is_id

_EARLIEST = -70 * 365 * times.DAY  # about 1900
_FURTHEST_AHEAD = 366 * times.DAY
_ID_FIELDS = ("student", "question", "item", "id", "attempt")


class Record(NamedTuple):
    """A score on a question or an item, or a state or a likelihood on an item."""

    student: str
    question: str | None = None
    item: str | None = None
    score: float | None = None
    state: int | None = None  # a place in STATES
    likelihood: tuple[float, ...] | None = None
    at: int | None = None
    id: str | None = None
    attempt: str | None = None  # a student's records that share it are one sitting
    points: float | None = None  # the marks available
    hints: int | None = None


def fault_in(record: Record) -> str | None:
    """Why a record may not be stored, if there is a reason. Whoever makes records asks this first."""
    student, question, item, score, state, likelihood, at, record_id, attempt, _, _ = record
    for field, value in zip(_ID_FIELDS, (student, question, item, record_id, attempt), strict=True):
        if value is not None and not is_id(value):
            return f"`{field}` is not an id: {ID_RULE}"
    if (score is not None) + (state is not None) + (likelihood is not None) != 1:
        return "a record has exactly one of `score`, `state` and `likelihood`"
    if score is None and item is None:
        return "`state` and `likelihood` need `item`"
    if (question is None) == (item is None):
        return "a record has either `question` or `item`"
    if score is not None and not 0 <= score <= 1:
        return "`score` runs from 0 to 1"
    if likelihood is not None and not any(likelihood):
        return "`likelihood` is 0 for every state"
    # A mistyped year would stay the student's newest evidence until that year came.
    if at is not None and not _EARLIEST <= at <= times.now() + _FURTHEST_AHEAD:
        return "`at` is before 1900 or more than a year ahead"
    return None
