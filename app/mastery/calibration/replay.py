"""Predicting each answer of a batch of evidence from the ones before it, storing nothing."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from app.courses.compiled import CompiledCourse
from app.errors import TooLarge
from app.evidence.log import as_if_new
from app.evidence.reading import to_array
from app.evidence.records import Record
from app.learner.parameters import Floats
from app.learner.replay import replay as replay_student

# Sittings times `StudentModel.propagation_cost`. It lets through a full batch on any real curriculum.
MAX_WORK = 40_000_000


def replay(compiled: CompiledCourse, records: Sequence[Record]) -> Floats:
    """Each record's expected score, or NaN. Records are timed and told apart as posted evidence is."""
    timed, model = as_if_new(compiled, records), compiled.model
    if (
        sittings := len({(record.student, record.at) for record in timed})
    ) * model.propagation_cost > MAX_WORK:
        raise TooLarge(
            f"These records make {sittings} sittings, and a course of this size can replay "
            f"{MAX_WORK // model.propagation_cost} in one request. Send fewer students at a time."
        )
    places_of = defaultdict(list)
    for place, record in enumerate(timed):
        places_of[record.student].append(place)
    array, expected = to_array(compiled, timed), np.full(len(timed), np.nan)
    for places in places_of.values():
        expected[places] = replay_student(model, array.take(places))
    # A resend gets the prediction of its original, whose answer it must not see.
    stored: dict[str | int, int] = {}
    return expected.take([stored.setdefault(r.id or place, len(stored)) for place, r in enumerate(records)])
