"""How well expected scores foretold real ones."""

from typing import NamedTuple

import numpy as np

from app.learner.conditional_tables import Floats

SUREST = 1 - 1e-6


class Bins(NamedTuple):
    """Answers grouped by tenths of the expected score, leaving out empty groups."""

    expected: Floats
    observed: Floats
    counts: Floats


def log_losses(scores: Floats, expected: Floats) -> Floats:
    """Cross-entropy, which part marks fit as well as whole ones. It is 0 where there is no score."""
    expected = np.clip(expected, 1 - SUREST, SUREST)
    return np.where(scores >= 0, -scores * np.log(expected) - (1 - scores) * np.log1p(-expected), 0)


def auc(scores: Floats, expected: Floats) -> float | None:
    """The chance that a right answer (half marks or more) outranks a wrong one, if there are both."""
    right, wrong = expected[scores >= 0.5], np.sort(expected[scores < 0.5])
    if not len(right) or not len(wrong):
        return None
    return float(
        (wrong.searchsorted(right, "left") + wrong.searchsorted(right, "right")).mean() / 2 / len(wrong)
    )


def bins(scores: Floats, expected: Floats) -> Bins:
    tenth = np.minimum(expected * 10, 9).astype(int)
    counts = np.bincount(tenth).astype(float)
    sums = (np.bincount(tenth, values)[counts > 0] for values in (expected, scores))
    mean_expected, observed = (values / counts[counts > 0] for values in sums)
    return Bins(mean_expected, observed, counts[counts > 0])


def calibration_error(scores: Floats, expected: Floats) -> float:
    """Expected calibration error: the mean gap, over `bins`, between what was stated and what happened."""
    grouped = bins(scores, expected)
    return float(np.average(np.abs(grouped.observed - grouped.expected), weights=grouped.counts))
