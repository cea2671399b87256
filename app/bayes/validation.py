"""Cross-validation in which levels, cuts, weights and structure all come from the training rows alone."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from app.bayes.estimator import Classifier
from app.bayes.table import Floats, Ints, Mask, Table

# Told the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]


def part_of(progress: Progress, done: int, total: int) -> Progress:
    """The progress of one of `total` equal parts, after `done` of them."""
    return lambda share: progress((done + share) / total)


def stratified_folds(labels: Ints, *, folds: int = 10, seed: int = 0) -> Ints:
    """Each row's test fold. With as many folds as rows, this is leave-one-out."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    assignment = np.empty(len(labels), dtype=np.int64)
    assignment[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % folds
    return assignment


def cross_validate(
    estimator: Classifier,
    table: Table,
    labels: Ints,
    *,
    folds: Ints,
    classes: int | None = None,
    progress: Progress = lambda _: None,
) -> Floats:
    """(rows, classes) probabilities, each row's from a model that never saw it.

    `labels` run from 0 to `classes` - 1. A class that a fold's training rows lack gets probability 0.
    """
    probabilities = np.zeros((len(labels), classes or int(labels.max()) + 1))
    names = np.unique(folds)
    if len(names) < 2:
        raise ValueError("Cross-validation needs at least two folds, and so at least two rows.")
    for done, fold in enumerate(names, start=1):
        _predict(estimator, table, labels, train=folds != fold, test=folds == fold, into=probabilities)
        progress(done / len(names))
    return probabilities


def rolling_origin(
    estimator: Classifier, table: Table, labels: Ints, *, times: Floats | Ints, origins: Sequence[float]
) -> Floats:
    """Refits at each origin on the rows before it, and predicts those from there to the next origin.

    Rows before the first origin get NaN.
    """
    probabilities = np.full((len(labels), int(labels.max()) + 1), np.nan)
    for start, stop in pairwise([*origins, np.inf]):
        due = (start <= times) & (times < stop)
        _predict(estimator, table, labels, train=times < start, test=due, into=probabilities)
    return probabilities


def _predict(model: Classifier, table: Table, labels: Ints, *, train: Mask, test: Mask, into: Floats) -> None:
    fitted = model.unfitted().fit(table[train].without_unseen_levels(), labels[train])
    into[test] = 0
    into[np.ix_(test, fitted.classes_)] = fitted.predict_proba(table[test])
