"""A claim: what one source, or a teacher, says about an answer. Each row of the log is one."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from app.evidence.records import Record
from app.kit import times

# Sources and kinds are stored as these numbers.
SOURCES = POST, FEED, FILE, SYNC = 0, 1, 2, 3

MARK = 0  # A source gives a mark.
CORRECTION = 1  # A teacher gives the right record.
VOID = 2  # A teacher says that the answer does not count.
REPLACED = 3  # A copy of what a correction replaced. It keeps the answer's identity if its import is undone.
WITHDRAWAL = 4  # A source takes its mark back.
OLDER_MARK = 5  # A mark from a file that the teacher says is older than those imported before it.

MARKS = (MARK, OLDER_MARK)
RECORD_KINDS = (MARK, CORRECTION, OLDER_MARK)
TEACHERS_KINDS = (CORRECTION, VOID, REPLACED)

_CONTENT = attrgetter("question", "item", "score", "state", "likelihood")


class Claim(NamedTuple):
    record: Record  # It always has an id and a time.
    source: int = POST
    kind: int = MARK
    at_sent: bool = True  # False if the time is that of receipt, or was kept by a correction.
    span: int | None = None  # The precision of a file's time: a second, a minute or a day.
    test: str | None = None  # A file's quiz and other labels, which tell apart two tests at one time.
    import_id: int | None = None
    row: int = 0

    @property
    def at(self) -> int:
        assert self.record.at is not None
        return self.record.at

    @property
    def period(self) -> tuple[int, int]:
        """The answer was given from the first time up to, but not at, the second."""
        start = self.at - self.at % times.SECOND
        return start, start + (self.span or times.SECOND)


def same_content(one: Record, other: Record) -> bool:
    """Whether two records give the same mark on the same question or item."""
    return bool(_CONTENT(one) == _CONTENT(other))


def latest_mark(claims: Sequence[Claim]) -> Claim | None:
    """The last claim that a source made."""
    return next((claim for claim in reversed(claims) if claim.kind in MARKS), None)
