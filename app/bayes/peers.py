"""scikit-learn's trees and network behind this package's contract, as yardsticks in comparisons."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from app.bayes.counting import check_cells
from app.bayes.estimator import Classifier, State
from app.bayes.table import Floats, Ints, Table

_MAX_INPUTS = 50_000_000


class _Peer(Classifier):
    """Its state holds scikit-learn's objects, so it is never stored."""

    def _fit_inputs(self, table: Table) -> tuple[StandardScaler, Floats]:
        check_cells(len(table) * sum(len(c.levels or ".") for c in self.columns_), limit=_MAX_INPUTS)
        # An empty column has no mean.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            scaler = StandardScaler().fit(np.where(np.isfinite(table.values), table.values, np.nan))
        return scaler, self._inputs(table.values, scaler)

    def _inputs(self, values: Floats, scaler: StandardScaler) -> Floats:
        """Numbers in standard units with gaps at the mean, and one input for each level of a text."""
        numbers = np.nan_to_num((values - scaler.mean_) / scaler.scale_).clip(-1e6, 1e6)
        parts = [
            numbers[:, i, None] if column.levels is None else values[:, i, None] == range(len(column.levels))
            for i, column in enumerate(self.columns_)
        ]
        inputs: Floats = np.hstack(parts, dtype=np.float64)
        return inputs


class Tree(_Peer):
    """A pruned decision tree: "entropy" stands in for C4.5, and "gini" for CART."""

    def __init__(self, criterion: str = "entropy") -> None:
        self.criterion = criterion

    def _learn(self, table: Table, labels: Ints) -> State:
        scaler, inputs = self._fit_inputs(table)
        # Pruning keeps a split that saves log2(rows) bits of entropy, or two rows' Gini impurity.
        price = np.log2(len(labels)) if self.criterion == "entropy" else 2
        tree = DecisionTreeClassifier(
            criterion=self.criterion, min_samples_leaf=2, ccp_alpha=price / len(labels), random_state=0
        )
        return {"scaler": scaler, "tree": tree.fit(inputs, labels)}

    def _log_scores(self, values: Floats) -> Floats:
        tree: Any = self.state_["tree"]
        leaves = tree.apply(self._inputs(values, self.state_["scaler"]))
        # Add-one counts, because a pure leaf's certainty would make the log-loss meaningless.
        scores: Floats = np.log(tree.tree_.value[leaves, 0] * tree.tree_.n_node_samples[leaves, None] + 1)
        return scores


class BackPropagation(_Peer):
    """A network with one hidden layer of 32 units, and weight decay."""

    def _learn(self, table: Table, labels: Ints) -> State:
        scaler, inputs = self._fit_inputs(table)
        epochs = int(np.clip(200_000 // len(labels), 10, 200))
        decay = 3 * min(200, len(labels)) / len(labels)  # scikit-learn divides it by the size of a batch.
        network = MLPClassifier((32,), alpha=decay, learning_rate_init=0.01, max_iter=epochs, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return {"scaler": scaler, "network": network.fit(inputs, labels)}

    def _log_scores(self, values: Floats) -> Floats:
        probabilities = self.state_["network"].predict_proba(self._inputs(values, self.state_["scaler"]))
        # With a single class, scikit-learn still gives two columns.
        scores: Floats = np.log(np.maximum(probabilities[:, : len(self.classes_)], 1e-300))
        return scores
