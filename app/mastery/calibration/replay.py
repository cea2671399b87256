"""Predicting each answer of a batch of evidence from the ones before it, storing nothing."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from app.courses.compiled import CompiledCourse
from app.errors import Conflict, Invalid, TooLarge
from app.evidence.reading import to_array
from app.evidence.records import Record
from app.kit import times
from app.learner.conditional_tables import Floats

# Sittings times `StudentModel.propagation_cost`. It lets through a full batch on any real curriculum.
MAX_WORK = 60_000_000


def replay(compiled: CompiledCourse, records: Sequence[Record]) -> Floats:
    """Each record's expected score, or NaN. Records are timed and told apart as posted evidence is."""
    originals = _originals(compiled, records)
    now, model = times.now(), compiled.model
    timed = [
        record._replace(at=now + place) if record.at is None else record
        for place, record in enumerate(records)
    ]
    if (
        sittings := len({(record.student, record.at) for record in timed})
    ) * model.propagation_cost > MAX_WORK:
        raise TooLarge(
            f"These records make {sittings} sittings, and a course of this size can replay "
            f"{MAX_WORK // model.propagation_cost} in one request. Send fewer students at a time."
        )
    places_of = defaultdict(list)
    for place in dict.fromkeys(originals):
        places_of[records[place].student].append(place)
    array, expected = to_array(compiled, timed), np.full(len(records), np.nan)
    for places in places_of.values():
        expected[places] = model.replay(array.take(places))
    return expected.take(originals)


def _originals(compiled: CompiledCourse, records: Sequence[Record]) -> list[int]:
    """Each record's own place or, for a resend, that of the original, whose answer it must not see."""
    originals: list[int] = []
    first: dict[str, int] = {}
    for place, record in enumerate(records):
        if record.item is not None and record.item not in compiled.items:
            raise Invalid(f"evidence[{place}]: the course has no item {record.item!r}.")
        originals.append(first.setdefault(record.id, place) if record.id else place)
        if records[originals[-1]] != record:
            raise Conflict(f"evidence[{place}]: the id {record.id!r} belongs to a record with other content.")
    return originals
