"""Hidden naive Bayes: each attribute has one hidden parent, a mixture of all the others."""

from dataclasses import replace

import numpy as np
from numba import njit

from app.bayes.counting import (
    Sample,
    Slots,
    class_counts,
    count_pairs,
    dependence,
    frequency_weights,
    single_counts,
)
from app.bayes.discretise import Codes
from app.bayes.estimator import DiscreteClassifier, State
from app.bayes.lanes import (
    BLOCK,
    WIDTH,
    add,
    fill_offsets,
    first,
    in_lanes,
    load,
    multiply,
    score_in_lanes,
    store,
)
from app.bayes.table import Floats, Ints


class HNB(DiscreteClassifier):
    """Hidden naive Bayes (Zhang, Jiang and Su) with Weka's m-estimates.

    A missing attribute is skipped as a child, and left out of the mixtures as a parent.
    """

    dependence_: Floats

    def _pseudocount(self, outcomes: Ints) -> Floats:
        return 1 / outcomes

    def _count(self, sample: Sample) -> State:
        return {"pairs": count_pairs(sample)}

    def _tabulate(self, state: State) -> None:
        pairs, slots = state["pairs"], Slots(self.bins_.sizes)
        classes = class_counts(pairs, slots)
        prior = classes + self._pseudocount(np.array(len(classes)))
        self._prior = in_lanes(prior / prior.sum())
        self._starts = slots.starts
        self.dependence_ = dependence(pairs, slots)

        extra = self._pseudocount(slots.sizes)[slots.owner, None]
        alone, given = single_counts(pairs) + extra, pairs + extra[:, None]
        self._alone = in_lanes(alone / slots.sum_known(alone)[slots.owner])
        given /= slots.sum_known(given)[slots.owner]
        # A mixture's divisor is the same for every class, so it drops out when scores are normalised.
        shares = self.dependence_ / np.maximum(self.dependence_.sum(axis=1, keepdims=True), 1e-12)
        given *= (shares[np.ix_(slots.owner, slots.owner)] * slots.known)[:, :, None]
        self._mixtures = in_lanes(given)

    def _score_codes(self, codes: Codes) -> Floats:
        tables = self._prior, self._mixtures, self._alone
        return score_in_lanes(_score, codes, self._starts, len(self.classes_), *tables)


class IWHNB(HNB):
    """Instance weighted HNB (Yu et al. 2021): frequency weights in every count, and add-one smoothing."""

    def _pseudocount(self, outcomes: Ints) -> Floats:
        return np.ones(outcomes.shape)

    def _count(self, sample: Sample) -> State:
        return super()._count(replace(sample, weights=frequency_weights(sample.codes, sample.sizes)))


@njit(cache=True, nogil=True)
def _score(
    codes: Codes, starts: Ints, prior: Floats, mixtures: Floats, alone: Floats, scores: Floats
) -> None:
    attributes = len(starts)
    offsets = np.empty((BLOCK, attributes), dtype=np.uint32)
    products = np.empty((BLOCK, WIDTH))
    for start in range(0, len(codes), BLOCK):
        rows = fill_offsets(codes, start, starts, offsets)
        for row in range(rows):
            store(products, row * WIDTH, load(prior, 0))
        scores[start : start + rows] = 0
        for i in range(attributes):
            for row in range(rows):
                if not codes[start + row, i]:
                    continue
                line = offsets[row, i] * len(mixtures)
                term = load(mixtures, line + offsets[row, 0])
                for j in range(1, attributes):
                    term = add(term, load(mixtures, line + offsets[row, j]))
                if first(term) == 0:
                    term = load(alone, offsets[row, i])
                store(products, row * WIDTH, multiply(load(products, row * WIDTH), term))
            # Logarithms are the dearest step, so one is taken only at the end or when underflow nears.
            last = i == attributes - 1
            if last or i % 4 == 3:
                for row in range(rows):
                    for c in range(scores.shape[1]):
                        if last or products[row, c] < 1e-150:
                            scores[start + row, c] += np.log(products[row, c])
                            products[row, c] = 1
