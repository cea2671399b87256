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
        self._prior = prior / prior.sum()
        self._starts = slots.starts
        self.dependence_ = dependence(pairs, slots)

        extra = self._pseudocount(slots.sizes)[slots.owner, None]
        alone, given = single_counts(pairs) + extra, pairs + extra[:, None]
        self._alone = np.ascontiguousarray(alone / slots.sum_known(alone)[slots.owner])
        given /= slots.sum_known(given)[slots.owner]
        mixing = (self.dependence_[np.ix_(slots.owner, slots.owner)] * slots.known)[:, :, None]
        # The mixing weight rides along as one more class, so one pass adds up both sides of the fraction.
        self._mixtures = np.concatenate([given * mixing, mixing], axis=2)

    def _score_codes(self, codes: Codes) -> Floats:
        scores = np.empty((len(codes), len(self._prior)))
        _score(codes, self._starts, self._prior, self._mixtures, self._alone, scores)
        return scores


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
    classes = len(prior)
    sums = np.empty(classes + 1)
    for row in range(len(codes)):
        for c in range(classes):
            scores[row, c] = np.log(prior[c])
        for i in range(len(starts)):
            if codes[row, i]:
                child = starts[i] + codes[row, i]
                sums[:] = 0
                for j in range(len(starts)):
                    for c in range(classes + 1):
                        sums[c] += mixtures[child, starts[j] + codes[row, j], c]
                for c in range(classes):
                    scores[row, c] += np.log(
                        sums[c] / sums[classes] if sums[classes] > 0 else alone[child, c]
                    )
