"""scikit-learn's estimator contract, kept without inheriting from it: importing it takes a second."""

import inspect
import warnings
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from app.bayes.counting import Sample
from app.bayes.discretise import Bins, Codes, mdl_bins
from app.bayes.table import Column, Floats, Ints, Table, align, as_table, is_missing

# What fitting learns: JSON data, in which numeric arrays may stand anywhere.
State = dict[str, Any]


class Explanation(NamedTuple):
    probabilities: Floats  # (rows, classes)
    without: Floats  # (rows, columns, classes): the same, had that one cell been missing


class Classifier(ABC):
    """A variant supplies `_learn` and `_log_scores`, and perhaps `_prepare`; the rest follows from those."""

    classes_: NDArray[Any]
    columns_: tuple[Column, ...]
    n_features_in_: int
    state_: State

    @abstractmethod
    def _learn(self, table: Table, labels: Ints) -> State:
        """`labels` index `classes_`."""

    def _prepare(self, state: State) -> None:  # noqa: B027
        """Builds what prediction needs, after fitting and after loading alike."""

    @abstractmethod
    def _log_scores(self, values: Floats) -> Floats:
        """(rows, classes) log probabilities, up to a constant per row."""

    def fit(self, X: Any, y: Any) -> Self:
        """Rows without a class (None or "") are dropped."""
        table, target = as_table(X), _as_target(y)
        if len(table) != len(target):
            raise ValueError(f"X has {len(table)} rows, but y has {len(target)}.")
        if target.dtype.kind in "OU":
            labelled = np.array([not is_missing(label) for label in target.tolist()], dtype=np.bool_)
            if not labelled.all():
                table, target = table[labelled], target[labelled]
        for count, unit in zip(table.shape, ("sample(s)", "feature(s)"), strict=True):
            if not count:
                raise ValueError(f"Found 0 {unit} (shape={table.shape}) while a minimum of 1 is required.")
        self.classes_, labels = np.unique(target, return_inverse=True)
        self.columns_ = table.columns
        return self.restore(classes=self.classes_, columns=table.columns, state=self._learn(table, labels))

    def restore(self, *, classes: NDArray[Any], columns: tuple[Column, ...], state: State) -> Self:
        self.classes_, self.columns_, self.n_features_in_ = classes, columns, len(columns)
        self._prepare(state)
        self.state_ = state
        return self

    def predict_proba(self, X: Any) -> Floats:
        return softmax(self._log_scores(self._values(X)))

    def predict_log_proba(self, X: Any) -> Floats:
        scores = self._log_scores(self._values(X))
        normalised: Floats = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return normalised

    def predict(self, X: Any) -> NDArray[Any]:
        """Ties go to the first class."""
        best = self.predict_proba(X).argmax(axis=1)
        predicted: NDArray[Any] = self.classes_[best]
        return predicted

    def explain(self, X: Any) -> Explanation:
        """Each prediction, and what it would have been without each of the row's cells."""
        values = self._values(X)
        rows, width = values.shape
        answers = np.empty((rows, width + 1, len(self.classes_)))
        # Hiding a cell that is missing changes nothing, and callers often give only a grade or two.
        asked = np.column_stack([~np.isnan(values), np.ones(rows, dtype=np.bool_)])
        owners, cells = asked.nonzero()
        step = max(1, 1_000_000 // width)
        for start in range(0, len(owners), step):
            row, cell = owners[start : start + step], cells[start : start + step]
            variants = np.where(cell[:, None] == np.arange(width), np.nan, values[row])
            answers[row, cell] = softmax(self._log_scores(variants))
        whole = answers[:, -1]
        return Explanation(whole, np.where(asked[:, :-1, None], answers[:, :-1], whole[:, None]))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))

    def _values(self, X: Any) -> Floats:
        if not hasattr(self, "state_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return align(X, self.columns_, expected_by=type(self).__name__)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise ValueError(f"Invalid parameter {name!r} for estimator {self!r}.")
            setattr(self, name, value)
        return self

    def unfitted(self) -> Self:
        """A new estimator with the same settings."""
        return type(self)(**self.get_params())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.get_params().items())})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "state_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(allow_nan=True, string=True),
        )


class DiscreteClassifier(Classifier):
    """Cuts numeric columns by MDL, so that a variant sees only codes."""

    bins_: Bins

    @abstractmethod
    def _count(self, sample: Sample) -> State: ...

    @abstractmethod
    def _tabulate(self, state: State) -> None: ...

    @abstractmethod
    def _score_codes(self, codes: Codes) -> Floats: ...

    def _learn(self, table: Table, labels: Ints) -> State:
        bins = mdl_bins(table, labels)
        sample = Sample(bins.encode(table.values), bins.sizes, labels, len(self.classes_))
        return {"bins": bins.rules, **self._count(sample)}

    def _prepare(self, state: State) -> None:
        self.bins_ = Bins(state["bins"])
        self._tabulate(state)

    def _log_scores(self, values: Floats) -> Floats:
        return self._score_codes(self.bins_.encode(values))


def softmax(scores: Floats) -> Floats:
    """Normalises log scores along the last axis."""
    # Classes first: numpy reduces a short last axis several times more slowly.
    odds = np.array(scores.T, order="C")
    odds -= odds.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return np.ascontiguousarray(odds.T)


def _as_target(y: Any) -> NDArray[Any]:
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    target = np.asarray(y)
    if target.ndim == 2 and target.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        warnings.warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning, 3)
        target = target.ravel()
    if target.ndim != 1:
        raise ValueError(f"y should be a 1d array, got the shape {target.shape}.")
    if target.dtype.kind == "f" and not np.isfinite(target).all():
        raise ValueError("Input y contains NaN or infinity.")
    if target.dtype.kind == "f" and (target != target.round()).any():
        raise ValueError("Unknown label type: y is continuous. Turn it into classes first.")
    return target
