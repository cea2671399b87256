"""The one definition of secure, weak, unclear and not assessed."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.learner.conditional_tables import Floats
from app.learner.model import Mastery

Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]

SECURE_FROM, WEAK_UP_TO = 0.7, 0.3
# Fewer records than this do not settle an item.
FEW_RECORDS = 3


class Standing(IntEnum):
    NOT_ASSESSED = 0
    WEAK = 1
    UNCLEAR = 2
    SECURE = 3


class Figures(NamedTuple):
    """Each array is (students, items), or (items,) for one student."""

    mastered: Floats
    standing: NDArray[np.int8]
    level: NDArray[np.int8]
    evidence: NDArray[np.int64]
    inferred: Flags
    expected: Floats
    last_seen: NDArray[np.int64]
    stale: Flags
    fresh: Floats  # What `mastered` would be without ageing,
    own: Floats  # and without related items too.

    def of(self, student: int) -> "Figures":
        return Figures._make(array[student] for array in self)


def mastered(probabilities: Floats) -> Floats:
    """E + F."""
    return probabilities[..., 0] + probabilities[..., 1]


def count_standings(standing: NDArray[np.int8], *, axis: int = -1) -> Indices:
    """Counts along `axis`. The last axis of the result is the Standing."""
    return np.stack([(standing == kind).sum(axis=axis) for kind in Standing], axis=-1)


def judge(mastery: Mastery) -> Figures:
    """Where each student stands on each item.

    Only an item with records can be weak or secure, and never against the student's own recent marks. A weak
    class may keep the figure low after a right answer, and that is no ground for calling the student weak.
    """
    chance = mastered(mastery.probabilities)
    standing = np.full(chance.shape, Standing.UNCLEAR, np.int8)
    standing[(chance <= WEAK_UP_TO) & (mastery.recent <= 0)] = Standing.WEAK
    standing[(chance >= SECURE_FROM) & (mastery.recent >= 0)] = Standing.SECURE
    standing[mastery.evidence == 0] = Standing.NOT_ASSESSED
    return Figures(chance, standing, *(getattr(mastery, field) for field in Figures._fields[2:]))


def due_for_review(mastery: Mastery) -> Flags:
    """Cells that would be secure but for the time since they were last seen."""
    was_secure = (mastery.evidence > 0) & (mastery.fresh >= SECURE_FROM) & (mastery.recent >= 0)
    return np.asarray(was_secure & (mastered(mastery.probabilities) < SECURE_FROM))
