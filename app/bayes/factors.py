"""Classifiers whose score is a product of small tables: naive Bayes, and those that add a few arcs to it."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from app.bayes.counting import ROWS_AT_ONCE, Sample, Scopes, count_scopes, find_cells, lay_out
from app.bayes.discretise import Codes
from app.bayes.estimator import DiscreteClassifier, State
from app.bayes.table import Floats
from app.inference.jit import kernel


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
        classes, *counts = count_scopes(
            sample, [(), *(factor.parents + factor.children for factor in factors)]
        )
        return {"factors": factors, "classes": classes, "counts": counts}

    def _tabulate(self, state: State) -> None:
        self.factors_ = [Factor(tuple(children), tuple(parents)) for children, parents in state["factors"]]
        classes = state["classes"] + self._smoothing
        self._prior = np.log(classes / classes.sum())
        scopes = [factor.parents + factor.children for factor in self.factors_]
        self._scopes = lay_out(scopes, self.bins_.sizes, classes=len(classes))
        tables = [
            log_conditional(counts, parents=len(factor.parents), smoothing=self._smoothing)
            for factor, counts in zip(self.factors_, state["counts"], strict=True)
        ]
        self._tables = np.concatenate([table.reshape(-1, len(classes)) for table in tables])

    def _score_codes(self, codes: Codes) -> Floats:
        scores = np.tile(self._prior, (len(codes), 1))
        _add_factors(codes, self._scopes, self._tables, scores)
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


@kernel
def _add_factors(codes: Codes, scopes: Scopes, tables: Floats, scores: Floats) -> None:
    for start in range(0, len(codes), ROWS_AT_ONCE):
        cells = np.empty(min(ROWS_AT_ONCE, len(codes) - start), dtype=np.uint32)
        block = scores[start:]
        for scope in range(len(scopes.starts) - 1):
            find_cells(codes, start, scopes, scope, cells)
            table = tables[scopes.offsets[scope] :]
            for c in range(scores.shape[1]):
                for row in range(len(cells)):
                    block[row, c] += table[cells[row], c]
