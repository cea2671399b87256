"""Naive Bayes extended by arcs between attributes: a tree, a chain or a graph."""

import numpy as np

from app.bayes.counting import Sample, Slots, count_pairs, dependence, relevance, single_counts
from app.bayes.factors import Factor, FactorClassifier
from app.bayes.table import Floats, Mask


class _Augmented(FactorClassifier):
    _smoothing = 0.5

    @property
    def parents_(self) -> dict[str, list[str]]:
        """Each attribute's parents, other than the class."""
        names = [column.name for column in self.columns_]
        return {names[factor.children[0]]: [names[i] for i in factor.parents] for factor in self.factors_}


class TAN(_Augmented):
    """Tree augmented naive Bayes.

    With `criterion="entropy"` the tree is the textbook maximum spanning tree, directed away from the
    column named `root` (default: the first). With "bayes" it is grown as Weka does by default.
    """

    def __init__(self, criterion: str = "entropy", root: str | None = None) -> None:
        self.criterion = criterion
        self.root = root

    def _structure(self, sample: Sample) -> list[Factor]:
        names = [column.name for column in self.columns_]
        if self.criterion not in ("entropy", "bayes"):
            raise ValueError(f"The criterion is 'entropy' or 'bayes', not {self.criterion!r}.")
        if self.root is not None and self.root not in names:
            raise ValueError(f"The root {self.root!r} is not a column.")
        pairs, slots = count_pairs(sample), Slots(sample.sizes)
        if self.criterion == "bayes":
            parent = _weka_tree(_bayes_gains(pairs, slots, self._smoothing))
        else:
            parent = _spanning_tree(dependence(pairs, slots), names.index(self.root or names[0]))
        return [Factor((i,), (parent[i],) if i in parent else ()) for i in range(len(names))]


class CENB(_Augmented):
    """Chain extended naive Bayes: the most dependent pair, grown at whichever end gains most."""

    def _structure(self, sample: Sample) -> list[Factor]:
        weights = dependence(count_pairs(sample), Slots(sample.sizes))
        chain = [_best(weights, np.ones(weights.shape, dtype=np.bool_))[0]]
        free = np.arange(len(weights)) != chain[0]
        while free.any():
            end, attribute = _best(weights[[chain[-1], chain[0]]], free)
            chain.insert(0 if end else len(chain), attribute)
            free[attribute] = False
        return [Factor((i,), tuple(chain[max(place - 1, 0) : place])) for place, i in enumerate(chain)]


class GENB(_Augmented):
    """Graph extended naive Bayes, as a k-dependence network.

    Attributes join in order of what they tell about the class. Each takes as parents the `k` earlier
    ones that it depends on most.
    """

    def __init__(self, k: int = 2) -> None:
        self.k = k

    def _structure(self, sample: Sample) -> list[Factor]:
        if self.k < 0:
            raise ValueError(f"k cannot be negative, got {self.k}.")
        pairs, slots = count_pairs(sample), Slots(sample.sizes)
        weights = dependence(pairs, slots)
        order = np.argsort(-relevance(pairs, slots).round(12), kind="stable")
        factors = []
        for place, i in enumerate(order.tolist()):
            earlier = order[:place][weights[i, order[:place]] > 0]
            strongest = earlier[np.argsort(-weights[i, earlier].round(12), kind="stable")[: self.k]]
            factors.append(Factor((i,), tuple(strongest.tolist())))
        return factors


def _best(weights: Floats, allowed: Mask) -> tuple[int, int]:
    """The first of the largest allowed cells, reading by rows. Rounding noise decides no tie."""
    candidates = np.where(allowed, weights, -np.inf)
    return divmod(int(np.argmax(candidates >= candidates.max() - 1e-12)), len(weights.T))


def _spanning_tree(weights: Floats, root: int) -> dict[int, int]:
    inside = np.arange(len(weights)) == root
    parent = {}
    while not inside.all():
        source, target = _best(weights, np.outer(inside, ~inside))
        parent[target], inside[target] = source, True
    return parent


def _weka_tree(gains: Floats) -> dict[int, int]:
    inside = np.zeros(len(gains), dtype=np.bool_)
    parent: dict[int, int] = {}
    while len(parent) < len(gains) - 1:
        i, j = _best(gains, inside[:, None] != inside if parent else ~np.eye(len(gains), dtype=np.bool_))
        parent.update({i: j} if j in parent else {j: i})
        inside[[i, j]] = True
    return parent


def _bayes_gains(pairs: Floats, slots: Slots, alpha: float) -> Floats:
    """[i, j]: how far attribute i's Bayesian score rises when j joins the class as its parent."""
    from scipy.special import gammaln

    def scores(counts: Floats) -> Floats:
        mass = alpha * slots.sizes[:, None, None]
        cells = slots.sum_known(gammaln(alpha + counts) - gammaln(alpha))
        per_setting: Floats = (cells + gammaln(mass) - gammaln(mass + slots.sum_known(counts))).sum(axis=2)
        return per_setting

    # A missing parent is one more setting, so that both scores cover the same rows.
    return np.add.reduceat(scores(pairs), slots.starts, axis=1) - scores(single_counts(pairs)[:, None])
