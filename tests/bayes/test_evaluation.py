import numpy as np
import pytest
from scipy.stats import chi2
from sklearn import metrics

from app.bayes import (
    confusion_matrix,
    cross_validate,
    make_classifier,
    mcnemar,
    measure,
    stratified_folds,
    table_from_columns,
)


def test_metrics_equal_scikit_learns():
    random = np.random.default_rng(0)
    labels = random.choice(4, size=300, p=[0.5, 0.3, 0.15, 0.05])
    counts = random.integers(1, 4, size=(300, 4)) + 1.0 * np.eye(4)[labels]
    counts[:, 3] = 0.5  # Never predicted, and full of ties.
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    predicted = probabilities.argmax(axis=1)
    assert measure(labels, probabilities) == pytest.approx(
        (
            metrics.accuracy_score(labels, predicted),
            *metrics.precision_recall_fscore_support(labels, predicted, average="macro", zero_division=0)[:3],
            metrics.roc_auc_score(labels, probabilities, multi_class="ovr"),
            metrics.log_loss(labels, probabilities),
        )
    )
    np.testing.assert_array_equal(
        confusion_matrix(labels, probabilities), metrics.confusion_matrix(labels, predicted)
    )


def test_mcnemar_on_paper():
    labels, answer = np.zeros(20, dtype=np.int64), np.eye(2)
    first, second = answer[[0] * 15 + [1] * 5], answer[[0] * 3 + [1] * 12 + [0] * 4 + [1]]
    assert mcnemar(labels, first, second) == pytest.approx((12, 4, 49 / 16, chi2.sf(49 / 16, 1)))
    assert mcnemar(labels, first, first) == (0, 0, 0, 1)


def test_folds_are_even_in_size_and_in_each_class():
    labels = np.repeat([2, 0, 1], [57, 31, 5])
    folds = stratified_folds(labels)
    for rows in (labels >= 0, labels == 0, labels == 1, labels == 2):
        assert np.ptp(np.bincount(folds[rows], minlength=10)) <= 1
    assert sorted(stratified_folds(labels, folds=len(labels))) == list(range(93))


def test_a_fold_learns_neither_levels_nor_classes_from_its_test_rows():
    table, labels = (
        table_from_columns({"colour": ["red", "red", "blue", "red", "green"]}),
        np.array([0, 0, 2, 0, 1]),
    )
    probabilities = cross_validate(make_classifier("nb"), table, labels, folds=np.array([0, 0, 0, 1, 1]))
    first, last = 3 * 3 / 4, 2 * 1 / 3  # Two levels, not three.
    np.testing.assert_allclose(probabilities[3], np.array([first, 0, last]) / (first + last))
    np.testing.assert_allclose(probabilities[4], [0.6, 0, 0.4])
