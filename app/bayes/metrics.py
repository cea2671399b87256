"""Figures that judge predicted probabilities. `labels` index the columns of `probabilities`."""

import math
from typing import NamedTuple

import numpy as np

from app.bayes.table import Floats, Ints


class Metrics(NamedTuple):
    """Precision, recall, F1 and one-against-the-rest AUC are plain means over the classes that occur."""

    accuracy: float
    precision: float
    recall: float
    f1: float
    auc: float
    log_loss: float


class McNemar(NamedTuple):
    only_first: int  # Rows that only the first classifier got right.
    only_second: int
    statistic: float
    p_value: float


def confusion_matrix(labels: Ints, probabilities: Floats) -> Ints:
    """True classes down, predicted classes across."""
    classes = probabilities.shape[1]
    cells = labels * classes + probabilities.argmax(axis=1)
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def log_losses(labels: Ints, probabilities: Floats) -> Floats:
    """Per row, in nats. The floor keeps one confident miss from making the mean infinite."""
    losses: Floats = -np.log(np.maximum(probabilities[np.arange(len(labels)), labels], 1e-15))
    return losses


def measure(labels: Ints, probabilities: Floats) -> Metrics:
    matrix = confusion_matrix(labels, probabilities)
    present = matrix.sum(axis=1).nonzero()[0]
    right, actual, predicted = (
        n[present] for n in (matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0))
    )
    return Metrics(
        accuracy=float(right.sum() / len(labels)),
        precision=float(np.mean(right / np.maximum(predicted, 1))),
        recall=float(np.mean(right / actual)),
        f1=float(np.mean(2 * right / (actual + predicted))),
        auc=float(
            np.mean([_auc(probabilities[labels == c, c], probabilities[labels != c, c]) for c in present])
        ),
        log_loss=float(log_losses(labels, probabilities).mean()),
    )


def _auc(positives: Floats, negatives: Floats) -> float:
    if not len(negatives):
        return 0.5
    ordered = np.sort(negatives)
    beaten = ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")
    return float(beaten.mean() / 2 / len(negatives))


def mcnemar(labels: Ints, first: Floats, second: Floats) -> McNemar:
    """McNemar's test, with continuity correction, of whether two classifiers err equally often."""
    first_right, second_right = first.argmax(axis=1) == labels, second.argmax(axis=1) == labels
    only_first, only_second = int(np.sum(first_right > second_right)), int(np.sum(second_right > first_right))
    # The correction must not turn a tie into a difference.
    statistic = max(abs(only_first - only_second) - 1, 0) ** 2 / max(only_first + only_second, 1)
    return McNemar(only_first, only_second, statistic, math.erfc(math.sqrt(statistic / 2)))
