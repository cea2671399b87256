"""How strongly each item depends on its prerequisites, beyond what class and ability explain.

A student's surprise on an item is regressed on their surprise on its prerequisites. The slope is shrunk
toward the course's, and that toward the default, so it moves smoothly as students are added.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from app.learner.conditional_tables import LEVELS
from app.learner.course import direct_prerequisites
from app.learner.model import Overlay, StudentModel
from app.learner.parameters import Floats

# Under a derived table of strength s, an item's level rises by about k s / (1 + k s) for each level of its
# prerequisites. This is k.
_SLOPE_PER_STRENGTH = 0.75
_DEFAULT_SLOPE, _COURSE_SPREAD, _ITEM_SPREAD = 0.3, 0.15, 0.15
_SLOPE_RANGE = (0.05, 0.8)
_MOST_CELLS = 500_000


def fit_strengths(model: StudentModel, overlays: Sequence[Overlay]) -> Floats:
    """A strength for each item and, last, the course's. `model` has its levels fitted."""
    count, before = len(model.items), direct_prerequisites(model.prerequisites)
    edges = [(parent, child, 1 / len(own)) for child, own in enumerate(before) for parent in own]
    if not edges:
        return np.ones(count + 1)
    parents, children, shares = zip(*edges, strict=True)
    averaging = csr_array((shares, (parents, children)), shape=(count, count))
    estimates = model.read(overlays[:: 1 + len(overlays) * count // _MOST_CELLS]).estimates
    mean = estimates["prior"] @ LEVELS
    spread = np.sqrt(np.maximum(estimates["prior"] @ LEVELS**2 - mean**2, 1e-9))
    surprises = (estimates["own"] @ LEVELS - mean) / spread
    # The score and the information of the slope, at a slope of 0.
    products = surprises * (surprises @ averaging)
    score, information = products.sum(axis=0), (products**2).sum(axis=0)

    trust = 1 / (1 + information * _ITEM_SPREAD**2)
    course = (trust @ score + _DEFAULT_SLOPE / _COURSE_SPREAD**2) / (trust @ information + _COURSE_SPREAD**-2)
    slopes = np.append(trust * (course + score * _ITEM_SPREAD**2), course).clip(*_SLOPE_RANGE)
    return np.asarray(slopes / (_SLOPE_PER_STRENGTH * (1 - slopes)))
