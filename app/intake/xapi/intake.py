"""One commit for the requests that wait together: by default, Open edX sends each statement alone."""

from collections import defaultdict
from functools import lru_cache, partial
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
    by_caller = defaultdict(list)
    for place, batch in enumerate(batches):
        by_caller[batch.caller].append(place)
    answers: dict[int, bool | Problem] = {}
    for caller, places in by_caller.items():
        try:
            change = partial(receive, caller=caller, batches=[batches[place].statements for place in places])
            answers.update(zip(places, database.write(change), strict=True))
        except Problem as refusal:
            answers.update(dict.fromkeys(places, refusal))
    return [answers[place] for place in range(len(batches))]
