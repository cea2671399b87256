"""Records grouped into sittings: those with one time, or of one attempt."""

import numpy as np
from numpy.typing import NDArray

from app.inference.jit import bare_kernel
from app.learner.records import Records

# Ties go by content, so that arrival cannot even affect rounding. On one item in one sitting, answers come
# before likelihoods, and ratings last.
_TIES = ("hints", "points", "state", "score", "question", "item", "at")


def sitting_order(records: Records) -> tuple[NDArray[np.intp], Records]:
    """The places of the records that are not held, in the order in which they count, and those records.

    Each record of an attempt is timed by the attempt's last.
    """
    places = np.flatnonzero((records["question"] >= 0) | (records["item"] >= 0))
    records = records.take(places)
    if len(in_attempt := np.flatnonzero(records["attempt"])):
        attempts, attempt = np.unique(records["attempt"][in_attempt], return_inverse=True)
        ends = np.full(len(attempts), np.iinfo(np.int64).min)
        np.maximum.at(ends, attempt, records["at"][in_attempt])
        records["at"][in_attempt] = ends[attempt]
    order = np.lexsort([*records["likelihood"].T, *(records[field] for field in _TIES)])
    return places[order], records.take(order)


def in_sittings(records: Records) -> Records:
    records = np.ascontiguousarray(records)
    return records if _one_by_one(records) else sitting_order(records)[1]


@bare_kernel
def _one_by_one(records: Records) -> bool:
    """Whether each record is a sitting of its own and they are in order, as a few new ones mostly are."""
    for place, record in enumerate(records):
        if record["attempt"] or max(record["question"], record["item"]) < 0:
            return False
        if place and record["at"] <= records[place - 1]["at"]:
            return False
    return True
