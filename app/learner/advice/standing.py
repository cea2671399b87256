"""The one definition of secure, weak, unclear and not assessed."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.learner.conditional_tables import Floats
from app.learner.model import Mastery, Overlay, StudentModel

Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]

SECURE_FROM, WEAK_UP_TO = 0.7, 0.3
# With fewer records than this, a verdict stands only if they point the same way themselves.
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
    own: Floats  # What `mastered` would be by the item's own records alone.

    def of(self, student: int) -> "Figures":
        return Figures._make(array[student] for array in self)


def mastered(probabilities: Floats) -> Floats:
    """E + F."""
    return probabilities[..., 0] + probabilities[..., 1]


def count_standings(standing: NDArray[np.int8], *, axis: int = -1) -> Indices:
    """Counts along `axis`. The last axis of the result is the Standing."""
    return np.stack([(standing == kind).sum(axis=axis) for kind in Standing], axis=-1)


def judge(model: StudentModel, overlays: Sequence[Overlay], mastery: Mastery) -> Figures:
    """Where each student stands on each item. `mastery` is that of `overlays`.

    Only an item's own records can make it weak or secure. A hard item or weak neighbours may keep the
    figure low after a lone right answer, and that is no ground for calling the student weak.
    """
    chance, prior = mastered(mastery.probabilities), mastered(model.prior)
    own = np.tile(prior, (len(overlays), 1))
    for row, overlay in zip(own, overlays, strict=True):
        cells = overlay.cells
        row[cells["item"]] = mastered(cells["filter"])
    enough = mastery.evidence >= FEW_RECORDS
    standing = np.full(chance.shape, Standing.UNCLEAR, np.int8)
    standing[(chance <= WEAK_UP_TO) & (enough | (own < prior) | (chance == 0))] = Standing.WEAK
    standing[(chance >= SECURE_FROM) & (enough | (own > prior) | (chance == 1))] = Standing.SECURE
    standing[mastery.evidence == 0] = Standing.NOT_ASSESSED
    return Figures(chance, standing, mastery.level, mastery.evidence, mastery.inferred, own)
