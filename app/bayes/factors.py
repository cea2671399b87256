"""Classifiers whose score is a product of small tables: naive Bayes, and those that add a few arcs to it."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from app.bayes.counting import Sample, check_cells, count_cells
from app.bayes.discretise import Codes
from app.bayes.estimator import DiscreteClassifier, State
from app.bayes.table import Floats, Ints


class Factor(NamedTuple):
    """P(children | parents, class). Several children act as one attribute."""

    children: tuple[int, ...]
    parents: tuple[int, ...] = ()


class FactorClassifier(DiscreteClassifier):
    """A missing child or parent is left out of its factor, which is then estimated without it."""

    factors_: list[Factor]
    _smoothing = 1.0

    @abstractmethod
    def _structure(self, sample: Sample) -> list[Factor]: ...

    def _count(self, sample: Sample) -> State:
        factors = self._structure(sample)
        scopes = [factor.parents + factor.children for factor in factors]
        check_cells(sample.classes * sum(math.prod(int(sample.sizes[i]) + 1 for i in s) for s in scopes))
        return {
            "factors": factors,
            "classes": count_cells(sample, ()),
            "counts": [count_cells(sample, scope) for scope in scopes],
        }

    def _tabulate(self, state: State) -> None:
        self.factors_ = [Factor(tuple(children), tuple(parents)) for children, parents in state["factors"]]
        self._product = FactorProduct(self.factors_, state["counts"], state["classes"], self._smoothing)

    def _score_codes(self, codes: Codes) -> Floats:
        return self._product.log_scores(codes)


class FactorProduct:
    def __init__(
        self, factors: Sequence[Factor], counts: Sequence[Floats], classes: Floats, smoothing: float
    ):
        self._prior = np.log((classes + smoothing) / (classes + smoothing).sum())
        tables = [
            log_conditional(cells, parents=len(factor.parents), smoothing=smoothing).reshape(-1, len(classes))
            for factor, cells in zip(factors, counts, strict=True)
        ]
        self._tables = np.concatenate(tables)
        self._offsets = np.cumsum([0, *map(len, tables)])
        self._members = np.array([i for factor in factors for i in factor.parents + factor.children])
        self._widths = np.array([width for cells in counts for width in cells.shape[:-1]])
        self._starts = np.cumsum([0, *(cells.ndim - 1 for cells in counts)])

    def log_scores(self, codes: Codes) -> Floats:
        scores = np.tile(self._prior, (len(codes), 1))
        _add_factors(codes, self._members, self._widths, self._starts, self._offsets, self._tables, scores)
        return scores


def log_conditional(counts: Floats, *, parents: int, smoothing: float) -> Floats:
    """log P(children | parents, class) from counts shaped (*parents, *children, classes).

    In the result, code 0 on an axis holds the estimate that ignores that attribute.
    """
    cells, totals = counts.copy(), counts.copy()
    outcomes = np.ones(counts.shape)
    for axis in range(counts.ndim - 1):
        cells_along, totals_along = cells.swapaxes(0, axis), totals.swapaxes(0, axis)
        cells_along[0], totals_along[0] = cells_along.sum(axis=0), totals_along.sum(axis=0)
        if axis >= parents:
            totals_along[1:] = totals_along[1:].sum(axis=0)
            outcomes.swapaxes(0, axis)[1:] *= counts.shape[axis] - 1
    return np.log((cells + smoothing) / (totals + smoothing * outcomes))


@njit(cache=True, nogil=True)
def _add_factors(
    codes: Codes, members: Ints, widths: Ints, starts: Ints, offsets: Ints, tables: Floats, scores: Floats
) -> None:
    for row in range(len(codes)):
        for factor in range(len(starts) - 1):
            cell = 0
            for member in range(starts[factor], starts[factor + 1]):
                cell = cell * widths[member] + codes[row, members[member]]
            for c in range(scores.shape[1]):
                scores[row, c] += tables[offsets[factor] + cell, c]
