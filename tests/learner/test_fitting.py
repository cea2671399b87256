import json

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from app.learner.course import Item
from app.learner.fitting import accuracy
from app.learner.fitting.calibrate import TooLittleEvidence, fit
from app.learner.fitting.regression import Term, regress
from app.learner.model import History, build_model
from app.learner.parameters import DAY
from app.learner.replay import replay
from tests.data import read_rows
from tests.learner.courses import (
    DIAMOND,
    answers,
    chain,
    mastered,
    mixed_records,
    questions_on,
    simulate,
    true_model,
)

QUESTIONS = questions_on(DIAMOND, 4) | {"several": ["a", "d", "lone"]}
COURSE = build_model(DIAMOND, QUESTIONS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def histories():
    rng = np.random.default_rng(0)
    students = simulate(true_model(DIAMOND, QUESTIONS, rng), rng, students=250)
    for records, _, _ in students:
        records["at"] = np.arange(len(records)) // 5 * 7 * DAY
    return [History(records, "AB"[number % 2]) for number, (records, _, _) in enumerate(students)]


@pytest.fixture(scope="module")
def fitted(histories):
    return fit(COURSE, histories[:200])


def test_the_regression_agrees_with_scikit_learn(rng):
    group, step, covariate = rng.integers(6, size=500), rng.integers(5, size=500), rng.normal(size=500)
    scores, weights = (rng.random(500) < 1 / (1 + np.exp(2 - step))).astype(float), rng.random(500)
    terms = [Term(group, 6, 0.7, covariate), Term(step, 5, 0.7, opens=np.array([1, 0, 0, 1, 0], bool))]
    regress(terms, scores, weights, rounds=8)
    walks = np.tril(np.ones((5, 5)))
    walks[3:, :3] = 0
    peer = LogisticRegression(C=0.7**2, fit_intercept=False, tol=1e-10, max_iter=1000)
    peer.fit(np.hstack([np.eye(6)[group] * covariate[:, None], walks[step]]), scores, weights)
    np.testing.assert_allclose(terms[0].effects, peer.coef_[0, :6], atol=1e-5)
    np.testing.assert_allclose(terms[1].effects, walks @ peer.coef_[0, 6:], atol=1e-5)


@pytest.mark.parametrize("spread", [0.3, 1.2])
def test_the_regression_learns_a_spread(rng, spread):
    term = Term(np.arange(200).repeat(60), 200, 0.7, confidence=4)
    chances = 1 / (1 + np.exp(-rng.normal(0, spread, 200)[term.index]))
    regress([term], (rng.random(len(chances)) < chances).astype(float), np.ones(len(chances)), rounds=10)
    assert term.spread == pytest.approx(spread, rel=0.2)


def test_it_predicts_unseen_students_better_and_the_measures_agree_with_scikit_learn(histories, fitted):
    scores = np.concatenate([records["score"] for records, _, _ in histories[200:]])
    before, after = (
        np.concatenate([replay(model, records) for records, _, _ in histories[200:]])
        for model in (COURSE, fitted)
    )
    assert accuracy.log_losses(scores, after).mean() < accuracy.log_losses(scores, before).mean() - 0.02
    seen = [(replay(fitted, records) - records["score"]).mean() for records, _, _ in histories[:200]]
    assert abs(np.mean(seen)) < 0.01
    assert accuracy.auc(scores, after) == pytest.approx(metrics.roc_auc_score(scores, after))
    assert accuracy.log_losses(scores, after).mean() == pytest.approx(metrics.log_loss(scores, after))


def test_the_fit_does_not_depend_on_the_order_of_anything(histories, fitted, rng):
    shuffled = [History(rng.permutation(records), section) for records, section, _ in histories[199::-1]]
    assert fit(build_model(DIAMOND[::-1], QUESTIONS, fitted.stored()), shuffled).stored() == fitted.stored()


def test_a_stored_fit_gives_the_same_figures_and_outlives_changes_to_the_course(histories, fitted):
    stored = json.loads(json.dumps(fitted.stored()))
    changed = build_model([Item("_new"), *DIAMOND], QUESTIONS | {"~new": ["_new"]}, stored)
    expected, found = (
        model.mastery([model.overlay(*history) for history in histories[:20]], at=40 * DAY).probabilities
        for model in (fitted, changed)
    )
    np.testing.assert_allclose(found[:, 1:], expected, atol=1e-3)
    assert changed.parameters.items["level"][0] == stored["other_item"]["level"]
    with pytest.raises(ValueError, match="format 3"):
        build_model(DIAMOND, QUESTIONS, stored | {"format": 3})


def test_ratings_floods_and_tables_with_zeros_can_be_fitted(rng):
    items = [Item("a", table=((0.5, 0.5, 0, 0),)), Item("b", ("a",), tuple(map(tuple, np.eye(4)))), Item("c")]
    model = build_model(items, {"q": ["a", "c"], "r": ["b"]})
    students = [mixed_records(model, 60, rng) for _ in range(5)] + [answers((2, [1] * 20_000))]
    model = fit(model, [History(records) for records in students])
    json.dumps(model.stored(), allow_nan=False)
    assert np.isfinite(mastered(model, *students)).all()
    np.testing.assert_allclose(model.prior[0], items[0].table[0])


@pytest.mark.parametrize("score", [0, 0.5, 1])
def test_three_students_who_all_score_alike_are_safe(score):
    students = [answers((0, [score] * 2), (1, [score]))] * 3
    model = fit(COURSE, [History(records) for records in students])
    expected = model.mastery([model.overlay(students[0])]).expected[0]
    assert abs(expected[0] - np.clip(score, 0.15, 0.93)) < 0.15
    right, wrong = mastered(model, answers((0, [1] * 5)), answers((0, [0] * 5)))[:, 0]
    assert wrong < 0.4 and right > 0.6


def test_two_students_are_too_few(histories):
    with pytest.raises(TooLittleEvidence, match="2 students have"):
        fit(COURSE, [*histories[:2], History(answers())])


def test_an_experts_table_counts_again_once_changed(fitted):
    table, other = ((0.7, 0.1, 0.1, 0.1),), ((0.1, 0.1, 0.1, 0.7),)

    def prior(table, overruled):
        items = [*DIAMOND[:-1], Item("lone", table=table)]
        return build_model(items, QUESTIONS, fitted.stored(overruled=overruled)).prior[-1]

    np.testing.assert_allclose(prior(table, []), table[0])
    np.testing.assert_allclose(prior(table, [Item("lone", table=table)]), fitted.prior[-1], atol=1e-3)
    np.testing.assert_allclose(prior(other, [Item("lone", table=table)]), other[0])


def test_real_prerequisites_are_told_from_idle_ones(rng):
    items = chain(20)
    questions, real = questions_on(items, 4), np.arange(20) % 2 == 1
    students = simulate(true_model(items, questions, rng, strength=2.5 * real), rng, students=300)
    strengths = fit(build_model(items, questions), students).parameters.items["strength"][:-1]
    assert strengths[real].min() > 2 * np.median(strengths[~real][1:])


def test_strengths_do_not_jump_as_students_are_added():
    matrix = {row.pop("question"): row for row in read_rows("diagnosis/ecpe/q.csv")}
    items = [Item("skill1", ("skill2",)), Item("skill2", ("skill3",)), Item("skill3")]
    model = build_model(
        items, {name: [s for s, on in row.items() if on == "1"] for name, row in matrix.items()}
    )
    students = []
    for row in read_rows("diagnosis/ecpe/responses.csv"):
        students.append(History(answers((-1, [float(score) for score in row.values()]))))
        students[-1].records["question"] = [model.question_index[name] for name in row]
    some, everybody = (fit(model, students[:count]).parameters.items["strength"] for count in (800, None))
    np.testing.assert_allclose(some, everybody, atol=0.3)
