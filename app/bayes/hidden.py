"""Hidden naive Bayes: each attribute has one hidden parent, a mixture of all the others."""

from dataclasses import replace
from functools import partial

import numpy as np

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
    Runs,
    find_offsets,
    in_lanes,
    join_runs,
    score_in_lanes,
)
from app.bayes.table import Floats, Ints
from app.inference.jit import kernel
from app.inference.vectors import add, first, load_eight, multiply, store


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
        self.dependence_ = dependence(pairs, slots)

        extra = self._pseudocount(slots.sizes)[slots.owner, None]
        alone, given = single_counts(pairs) + extra, pairs + extra[:, None]
        self._alone = in_lanes(alone / slots.sum_known(alone)[slots.owner])
        given /= slots.sum_known(given)[slots.owner]
        # A mixture's divisor is the same for every class, so it drops out when scores are normalised.
        shares = self.dependence_ / np.maximum(self.dependence_.sum(axis=1, keepdims=True), 1e-12)
        given *= (shares[np.ix_(slots.owner, slots.owner)] * slots.known)[:, :, None]
        self._mixtures, self._runs = join_runs(given, slots, np.add)

    def _score_codes(self, codes: Codes) -> Floats:
        tables = self._prior, self._mixtures, self._alone
        return score_in_lanes(partial(_score, self._runs), codes, len(self.classes_), *tables)


class IWHNB(HNB):
    """Instance weighted HNB (Yu et al. 2021): frequency weights in every count, and add-one smoothing."""

    def _pseudocount(self, outcomes: Ints) -> Floats:
        return np.ones(outcomes.shape)

    def _count(self, sample: Sample) -> State:
        return super()._count(replace(sample, weights=frequency_weights(sample.codes, sample.sizes)))


@kernel
def _score(runs: Runs, codes: Codes, prior: Floats, mixtures: Floats, alone: Floats, scores: Floats) -> None:
    attributes = codes.shape[1]
    products = np.empty((min(BLOCK, len(codes)), WIDTH))
    for start in range(0, len(codes), BLOCK):
        block, logs = codes[start : start + BLOCK], scores[start : start + BLOCK]
        offsets = find_offsets(block, runs)
        for row in range(len(block)):
            store(products, row * WIDTH, load_eight(prior, 0))
        logs[:] = 0
        for i in range(attributes):
            for row in range(len(block)):
                if not block[row, i]:
                    continue
                slot = runs.starts[i] + block[row, i]
                line = slot * mixtures.shape[1] * WIDTH
                term = load_eight(mixtures, line + offsets[row, 0])
                for run in range(1, offsets.shape[1]):
                    term = add(term, load_eight(mixtures, line + offsets[row, np.uint64(run)]))
                if first(term) == 0:
                    term = load_eight(alone, slot * WIDTH)
                store(products, row * WIDTH, multiply(load_eight(products, row * WIDTH), term))
            # Logarithms are the slowest step, so one is taken only at the end or when underflow nears.
            last = i == attributes - 1
            if last or i % 4 == 3:
                for row in range(len(block)):
                    for c in range(scores.shape[1]):
                        if last or products[row, c] < 1e-150:
                            logs[row, c] += np.log(products[row, c])
                            products[row, c] = 1
