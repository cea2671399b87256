"""Averaged one-dependence estimators: every attribute in turn is the parent of all the others."""

from functools import partial

import numpy as np

from app.bayes.counting import Sample, Slots, class_counts, count_pairs, single_counts
from app.bayes.discretise import Codes
from app.bayes.estimator import DiscreteClassifier, State
from app.bayes.lanes import (
    BLOCK,
    WIDTH,
    Runs,
    find_offsets,
    join_runs,
    score_in_lanes,
)
from app.bayes.table import Floats, Ints, Mask
from app.inference.jit import kernel
from app.inference.vectors import add, load_eight, multiply, store

_SMALLEST_SAFE_LOG = -690.0


class AODE(DiscreteClassifier):
    """AODE (Webb, Boughton and Wang) as in Weka.

    A value acts as a parent if `min_count` training rows have it; a row with no such value is scored by
    naive Bayes. Smoothing is add-one, or an m-estimate if `m` is given.
    """

    def __init__(self, min_count: int = 1, m: float | None = None) -> None:
        self.min_count = min_count
        self.m = m

    def _count(self, sample: Sample) -> State:
        if self.m is not None and not self.m > 0:
            raise ValueError(f"m must be positive, got {self.m}.")
        return {"pairs": count_pairs(sample)}

    def _pseudocount(self, outcomes: Ints) -> Floats:
        return np.ones(outcomes.shape) if self.m is None else self.m / outcomes

    def _tabulate(self, state: State) -> None:
        pairs, slots = state["pairs"], Slots(self.bins_.sizes)
        singles, classes = single_counts(pairs), class_counts(pairs, slots)
        levels = slots.sizes[slots.owner, None]
        self._usable = slots.known & (singles.sum(axis=1) >= self.min_count)

        prior = classes + self._pseudocount(np.array(len(classes)))
        self._log_prior = np.log(prior / prior.sum())
        alone = singles + self._pseudocount(levels)
        self._log_alone = np.log(alone / slots.sum_known(alone)[slots.owner]) * slots.known[:, None]

        # [parent, child]. A parent's own cell holds its joint with the class, and a missing child's holds 1.
        terms = pairs + self._pseudocount(levels)
        terms /= slots.sum_known(terms, axis=1)[:, slots.owner]
        terms[:, ~slots.known] = terms[slots.owner[:, None] == slots.owner] = 1
        joint = singles + self._pseudocount(levels * len(classes))
        joint /= slots.sum_known(joint).sum(axis=1)[slots.owner, None]
        terms[np.diag_indices(slots.count)] = joint

        # Plain products save an exponential per attribute and class, and serve unless one could underflow.
        lowest = np.log(np.minimum.reduceat(terms, slots.starts, axis=1)).sum(axis=1).min()
        self._in_logs = bool(lowest < _SMALLEST_SAFE_LOG)
        terms, combine = (np.log(terms), np.add) if self._in_logs else (terms, np.multiply)
        self._terms, self._runs = join_runs(terms, slots, combine)

    def _score_codes(self, codes: Codes) -> Floats:
        kernel = partial(_score, self._runs, self._usable, self._in_logs)
        scores = score_in_lanes(kernel, codes, len(self.classes_), self._terms)
        naive = np.isneginf(scores[:, 0]).nonzero()[0]  # The rows in which no value can be a parent.
        scores[naive] = self._log_prior + self._log_alone[self._runs.starts + codes[naive]].sum(axis=1)
        return scores


@kernel
def _score(runs: Runs, usable: Mask, in_logs: bool, codes: Codes, terms: Floats, scores: Floats) -> None:
    totals, one = np.empty((min(BLOCK, len(codes)), WIDTH)), np.empty(WIDTH)
    for start in range(0, len(codes), BLOCK):
        block = codes[start : start + BLOCK]
        offsets = find_offsets(block, runs)
        totals[:] = -np.inf if in_logs else 0.0
        for parent in range(codes.shape[1]):
            for row in range(len(block)):
                slot = runs.starts[parent] + block[row, parent]
                if not usable[slot]:
                    continue
                line = slot * terms.shape[1] * WIDTH
                term = load_eight(terms, line + offsets[row, 0])
                if in_logs:
                    for run in range(1, offsets.shape[1]):
                        term = add(term, load_eight(terms, line + offsets[row, np.uint64(run)]))
                    store(one, 0, term)
                    for c in range(scores.shape[1]):
                        totals[row, c] = np.logaddexp(totals[row, c], one[c])
                else:
                    for run in range(1, offsets.shape[1]):
                        term = multiply(term, load_eight(terms, line + offsets[row, np.uint64(run)]))
                    store(totals, row * WIDTH, add(load_eight(totals, row * WIDTH), term))
        for row in range(len(block)):
            for c in range(scores.shape[1]):
                scores[start + row, c] = totals[row, c] if in_logs else np.log(totals[row, c])
