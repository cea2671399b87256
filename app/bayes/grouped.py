"""GSA-NB: semi-naive Bayes that greedily joins dependent attributes into groups."""

import math

import numpy as np

from app.bayes.counting import (
    MAX_CELLS,
    Sample,
    Slots,
    count_against,
    count_pairs,
    cross_dependence,
    dependence,
)
from app.bayes.discretise import MAX_LEVELS
from app.bayes.factors import Factor, FactorClassifier
from app.bayes.table import Floats, Ints


class GSANB(FactorClassifier):
    """Greedy selection after Wang, Zhang and Li, whose three rules are reconstructed here.

    Two groups may merge when their dependence outweighs `penalty` times the parameters that merging adds,
    and they hold at most `max_group` attributes between them. Rule 1 merges the pair that gains most,
    rule 2 the pair whose members could join the fewest others, and rule 3 breaks rule 2's ties by gain.
    """

    def __init__(self, rule: int = 3, penalty: float = 1.0, max_group: int = 2) -> None:
        self.rule = rule
        self.penalty = penalty
        self.max_group = max_group

    @property
    def groups_(self) -> list[list[str]]:
        return [[self.columns_[i].name for i in factor.children] for factor in self.factors_]

    def _structure(self, sample: Sample) -> list[Factor]:
        if self.rule not in (1, 2, 3):
            raise ValueError(f"The rule is 1, 2 or 3, not {self.rule!r}.")
        # A group keeps the place of its first attribute. One that has been absorbed is left empty.
        groups: list[tuple[int, ...]] = [(i,) for i in range(len(sample.sizes))]
        merged = Sample(sample.codes.copy(), sample.sizes.copy(), sample.labels, sample.classes)
        bits = dependence(count_pairs(sample), Slots(sample.sizes))
        while pair := self._next_pair(bits, merged, np.array([len(group) for group in groups])):
            g, h = pair
            groups[g], groups[h] = groups[g] + groups[h], ()
            _merge(merged, g, h)
            if len(groups[g]) < self.max_group:
                bits[g] = bits[:, g] = _dependence_on(merged, g)
        return [Factor(group) for group in groups if group]

    def _next_pair(self, bits: Floats, merged: Sample, members: Ints) -> tuple[int, int] | None:
        added_parameters = merged.classes * np.outer(merged.sizes - 1, merged.sizes - 1)
        gains = (len(merged.labels) * math.log(2) * bits - self.penalty * added_parameters).round(9)
        most_levels = min(MAX_LEVELS, math.isqrt(MAX_CELLS // merged.classes))
        fits = (members[:, None] + members <= self.max_group) & (
            np.outer(merged.sizes, merged.sizes) <= most_levels
        )
        first, second = np.triu((gains > 0) & fits & (np.outer(members, members) > 0), 1).nonzero()
        if not len(first):
            return None
        partners = np.bincount(np.concatenate([first, second]))
        alternatives, loss = partners[first] + partners[second], -gains[first, second]
        best = np.lexsort({1: [loss], 2: [alternatives], 3: [loss, alternatives]}[self.rule])[0]
        return int(first[best]), int(second[best])


def _merge(merged: Sample, g: int, h: int) -> None:
    first, second = merged.codes[:, g].astype(np.int64), merged.codes[:, h]
    merged.codes[:, g] = np.where((first > 0) & (second > 0), (first - 1) * merged.sizes[h] + second, 0)
    merged.codes[:, h] = 0
    merged.sizes[g], merged.sizes[h] = merged.sizes[g] * merged.sizes[h], 1


def _dependence_on(merged: Sample, g: int) -> Floats:
    own = Slots(merged.sizes[g : g + 1])
    counts = count_against(merged, merged.codes[:, g].astype(np.int64), own.count).astype(np.float64)
    bits: Floats = cross_dependence(counts, own, Slots(merged.sizes))[0]
    return bits
