"""Steps around a classifier that learn from data too, and so must run inside each fold."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from app.bayes.estimator import Classifier, State
from app.bayes.metrics import measure
from app.bayes.table import Floats, Ints, Table
from app.bayes.validation import cross_validate, stratified_folds


class _Wrapper(Classifier):
    """For evaluation only: its state holds the fitted classifier, so it is never stored."""

    def _prepare(self, state: State) -> None:
        self.model_: Classifier = state["model"]

    def _log_scores(self, values: Floats) -> Floats:
        return self.model_._log_scores(values)


class GapsFilled(_Wrapper):
    """Fills gaps with the training rows' mean or commonest level, as Weka's ReplaceMissingValues does."""

    def __init__(self, estimator: Classifier) -> None:
        self.estimator = estimator

    def _learn(self, table: Table, labels: Ints) -> State:
        usual = np.full(len(table.columns), np.nan)
        for i, (column, cells) in enumerate(zip(table.columns, table.values.T, strict=True)):
            if len(known := cells[~np.isnan(cells)]):
                usual[i] = known.mean() if column.levels is None else np.bincount(known.astype(int)).argmax()
        filled = Table(table.columns, np.where(np.isnan(table.values), usual, table.values))
        return {"usual": usual, "model": self.estimator.unfitted().fit(filled, labels)}

    def _log_scores(self, values: Floats) -> Floats:
        return super()._log_scores(np.where(np.isnan(values), self.state_["usual"], values))


class Searched(_Wrapper):
    """Takes the settings in `grid` that are most accurate over five folds of the training rows."""

    def __init__(self, estimator: Classifier, grid: Mapping[str, Sequence[Any]]) -> None:
        self.estimator = estimator
        self.grid = grid

    def _learn(self, table: Table, labels: Ints) -> State:
        folds = stratified_folds(labels, folds=5)

        def quality(candidate: Classifier) -> tuple[float, float]:
            metrics = measure(labels, cross_validate(candidate, table, labels, folds=folds))
            return metrics.accuracy, -metrics.log_loss

        settings = (dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values()))
        candidates = [self.estimator.unfitted().set_params(**each) for each in settings]
        return {"model": max(candidates, key=quality).fit(table, labels)}
