from functools import cache

import numpy as np
import pytest

from app.bayes import Column, Table, dump_model, load_model, measure
from app.bayes.counting import Sample, Slots, count_pairs, dependence
from app.bayes.grading import MarkedTable, TunedIWHNB
from app.bayes.grading.network import PairCounts, PoweredHNB
from tests.data import read_rows
from tests.grades.schools import past, uci

HIDDEN = {"nothing": [], "G2": [-1], "G1": [-2], "both": [-1, -2], "the rest": list(range(14))}


@cache
def held_out(subject):
    """On the first of the given sets of folds, with some columns hidden at prediction time."""
    found = past(uci(subject))
    folds = np.array([int(row["seed0_rep0"]) for row in read_rows(f"weka-reference/folds_{subject}.csv")])
    answers = {name: np.zeros((len(folds), 5)) for name in HIDDEN}
    for fold in range(10):
        model = TunedIWHNB(["G1", "G2"]).fit(found.table[folds != fold], found.labels[folds != fold])
        for name, columns in HIDDEN.items():
            rows = found.table[folds == fold]
            rows.values[:, columns] = np.nan
            answers[name][folds == fold] = model.predict_proba(rows)
    return found.labels, answers


@pytest.mark.parametrize(("subject", "accuracy", "log_loss"), [("por", 0.75, 0.58), ("mat", 0.78, 0.535)])
def test_it_reaches_its_figures(subject, accuracy, log_loss):
    labels, answers = held_out(subject)
    metrics = measure(labels, answers["nothing"])
    assert accuracy <= metrics.accuracy < 0.82
    assert metrics.log_loss <= log_loss


@pytest.mark.parametrize("hidden", HIDDEN)
@pytest.mark.parametrize("subject", ["por", "mat"])
def test_it_is_as_sure_as_it_is_right(subject, hidden):
    labels, answers = held_out(subject)
    right = answers[hidden].argmax(axis=1) == labels
    assert answers[hidden].max(axis=1).mean() == pytest.approx(right.mean(), abs=0.05)


def test_leave_one_out_terms_equal_those_of_counts_without_the_row():
    random = np.random.default_rng(0)
    values, labels = random.integers(0, 4, (40, 3)).astype(float), random.integers(0, 3, 40)
    values[random.random(values.shape) < 0.15] = np.nan
    counts = PairCounts.of(values, {0: 4, 1: 4, 2: 4}, labels=labels, classes=3)
    sample, slots = counts.tuning, Slots(counts.tuning.sizes)
    terms = PoweredHNB(counts.state(widths=[0, 0, 0], strength=2.0)).held_out_terms(sample)
    mixing = dependence(counts.pairs, slots)
    for row, codes in enumerate(sample.codes):
        weights = np.where(np.arange(40) == row, 0, sample.weights)
        pairs = count_pairs(Sample(sample.codes, sample.sizes, labels, 3, weights))
        known, own = np.flatnonzero(codes), slots.starts + codes
        for i in known if len(known) > 1 else []:
            levels = slots.starts[i] + np.arange(1, 5)
            given = [(pairs[own[i], own[j]] + 0.5) / (pairs[levels, own[j]].sum(axis=0) + 2) for j in known]
            expected = np.average(given, axis=0, weights=mixing[i, known])
            np.testing.assert_allclose(np.exp(terms[row, :, i + 1]), expected, rtol=1e-4)


def simulated(count=150, seed=0):
    random = np.random.default_rng(seed)
    marks = np.clip(random.normal(11, 3, (count, 1)) + random.normal(0, 1, (count, 4)), 0, 20).round()
    return marks[:, :3], np.digitize(marks[:, 3], [10, 14]), marks[:, 3]


def test_the_scale_of_the_marks_does_not_matter():
    grades, bands, marks = simulated()
    answers = [
        TunedIWHNB(["x0", "x1", "x2"])
        .fit(grades * factor, bands, marks * factor)
        .predict_proba(grades * factor)
        for factor in (1, 5, 0.1)
    ]
    np.testing.assert_allclose(answers[1:], [answers[0]] * 2, atol=1e-4)


def test_a_row_is_judged_by_the_grades_that_it_has():
    grades, bands, marks = simulated()
    full = load_model(dump_model(TunedIWHNB(["x0", "x1", "x2"]).fit(grades, bands, marks)))
    for kept in ([0], [1], [2], [0, 1]):
        alone = TunedIWHNB([f"x{i}" for i in range(len(kept))]).fit(grades[:, kept], bands, marks)
        hidden = np.where(np.isin(range(3), kept), grades, np.nan)
        np.testing.assert_allclose(
            full.predict_proba(hidden), alone.predict_proba(grades[:, kept]), atol=1e-9
        )


@pytest.mark.parametrize("seed", range(25))
def test_any_small_table_gives_probabilities(seed):
    random = np.random.default_rng(seed)
    count = random.integers(2, 40)
    values = random.integers(0, random.integers(1, 8, 4), (count, 4)).astype(float)
    values[random.random(values.shape) < random.choice([0, 0.3, 1], 4)] = np.nan
    columns = (Column("kind", tuple("abcdefg")), Column("n"), Column("first"), Column("second"))
    marks = random.integers(0, 7, count).astype(float)
    table = MarkedTable(columns, values, marks) if seed % 3 else Table(columns, values)
    answers = TunedIWHNB(["first", "second"]).fit(table, marks // 3).explain(table)
    np.testing.assert_allclose(answers.without.sum(axis=2), 1)
    assert (answers.probabilities > 0).all()
