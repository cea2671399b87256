"""One commit for the requests that wait together: by default, Open edX sends each statement alone."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import repeat
from typing import NamedTuple

from app.access.callers import Caller
from app.errors import Problem
from app.formats.xapi import Statement
from app.intake.xapi.receiving import receive
from app.kit.db.batching import Batcher
from app.kit.db.database import Database


class Batch(NamedTuple):
    caller: Caller
    statements: list[Statement]


@lru_cache(maxsize=1)
def intake_of(database: Database) -> Batcher[Batch, bool]:
    """Await it with a batch. Once that is durable, it tells whether the batch held a conflicting id."""
    return Batcher(partial(_store, database), weight=lambda batch: len(batch.statements) + 1, capacity=5000)


def _store(database: Database, batches: list[Batch]) -> list[bool | Problem]:
    replies: dict[Caller, Iterator[bool | Problem]] = {}
    for caller in {batch.caller for batch in batches}:
        own = [batch.statements for batch in batches if batch.caller == caller]
        try:
            replies[caller] = iter(database.write(partial(receive, caller=caller, batches=own)))
        except Problem as refusal:
            replies[caller] = repeat(refusal)
    return [next(replies[batch.caller]) for batch in batches]
