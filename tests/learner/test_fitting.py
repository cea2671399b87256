import json

import numpy as np
import pytest

from app.learner.course import Item
from app.learner.fitting import accuracy
from app.learner.fitting.calibrate import TooLittleEvidence, calibrate
from app.learner.fitting.descent import Descent, History, trace
from app.learner.fitting.gradient import gradient, touch_losses
from app.learner.model import build_model
from app.learner.records import time_order
from tests.learner.courses import DIAMOND, chain, mastered, mixed_records, questions_on, simulate, true_model

QUESTIONS = questions_on(DIAMOND, 4) | {"several": ["a", "d", "lone"]}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def records():
    rng = np.random.default_rng(0)
    return simulate(true_model(DIAMOND, QUESTIONS, rng), rng, students=250)[1]


@pytest.fixture(scope="module")
def fitted(records):
    return calibrate(DIAMOND, QUESTIONS, records)


def test_the_gradient_is_that_of_the_loss_of_replay(rng):
    model = build_model(DIAMOND, QUESTIONS)
    histories = [mixed_records(model, 60, rng) for _ in range(4)]
    students = [History.unsupported(model, own[time_order(own)]).under(model) for own in histories]
    coding = Descent.prepare(model, students).coding

    def loss(parameters):
        return touch_losses(*trace(model, parameters, students), parameters)[0].sum()

    replayed = sum(accuracy.log_losses(own["score"], model.replay(own)).sum() for own in histories)
    assert loss(model.parameters) == pytest.approx(replayed)

    free = rng.normal(0, 0.3, len(coding.spreads()))
    at = coding.decode(free)
    nudges = 1e-5 * np.eye(len(free))
    differences = [(loss(coding.decode(free + h)) - loss(coding.decode(free - h))) / 2e-5 for h in nudges]
    np.testing.assert_allclose(
        coding.pull_back(gradient(*trace(model, at, students), at), at=at), differences, atol=1e-6
    )


def test_it_gains_on_held_out_students(fitted):
    assert fitted.better
    assert 40 <= fitted.held_out_students < 125
    assert accuracy.auc(fitted.scores, fitted.after) > accuracy.auc(fitted.scores, fitted.before) + 0.02


def test_the_fit_does_not_depend_on_the_order_of_anything(records, fitted, rng):
    shuffled = {name: rng.permutation(records[name]) for name in reversed(records)}
    assert calibrate(DIAMOND[::-1], QUESTIONS, shuffled).parameters == fitted.parameters


def test_more_evidence_can_beat_a_fit_that_has_seen_the_held_out_students(records):
    early = calibrate(DIAMOND, QUESTIONS, {name: own[:4] for name, own in records.items()})
    assert calibrate(DIAMOND, QUESTIONS, records, current=early.parameters).better


def test_unchanged_items_keep_their_figures_when_the_course_changes(fitted):
    stored = json.loads(json.dumps(fitted.parameters, allow_nan=False))
    before = build_model(DIAMOND, QUESTIONS, stored)
    after = build_model([Item("0-new"), *DIAMOND], {"0-new": ["0-new"], **QUESTIONS}, stored)
    assert (after.parameters.items[1:] == before.parameters.items).all()
    assert (after.parameters.questions[1:] == before.parameters.questions).all()
    assert after.parameters.questions[0] == before.parameters.questions[-1]


def test_new_prerequisites_start_from_the_courses_strength(fitted):
    rewired = [*DIAMOND[:3], Item("d", ("lone",)), DIAMOND[4]]
    before, after = (
        build_model(items, {}, fitted.parameters).parameters.items for items in (DIAMOND, rewired)
    )
    assert after["strength"][3] == before["strength"][-1] != before["strength"][3]
    assert (after["logits"] == before["logits"]).all()


def test_ratings_floods_and_tables_with_zeros_can_be_fitted(rng):
    items = [
        Item("a", (), ((0.6, 0.4, 0, 0),)),
        Item("b", ("a",), tuple(map(tuple, np.eye(4)))),
        *DIAMOND[2:],
    ]
    model = build_model(items, QUESTIONS)
    records = {f"s{n}": mixed_records(model, 30, rng) for n in range(12)}
    records["flood"] = mixed_records(model, 3000, rng)
    records["flood"]["at"] //= 1000
    fitted = calibrate(items, QUESTIONS, records)
    assert np.isfinite(fitted.after).all()
    stored = json.loads(json.dumps(fitted.parameters, allow_nan=False))
    assert build_model(DIAMOND, QUESTIONS, stored).prior.min() > 0.02


def test_a_course_past_the_budgets_still_gains(records, monkeypatch):
    for budget in ("_FITTING_BUDGET", "_STRENGTHS_BUDGET", "_CHECKING_BUDGET"):
        monkeypatch.setattr(f"app.learner.fitting.calibrate.{budget}", 3000)
    fitted = calibrate(DIAMOND, QUESTIONS, records)
    assert fitted.better
    assert fitted.held_out_students < 40


def test_a_format_from_a_later_release_is_refused(fitted):
    with pytest.raises(ValueError, match="later release"):
        build_model(DIAMOND, QUESTIONS, fitted.parameters | {"format": 2})


@pytest.mark.parametrize("kind", ["wrong", "right", "random", "reversed"])
def test_states_keep_their_order_on_any_answers(records, kind, rng):
    odd = {name: own.copy() for name, own in records.items()}
    for own in odd.values():
        scores = {
            "wrong": 0,
            "right": 1,
            "random": rng.integers(0, 2, len(own)),
            "reversed": 1 - own["score"],
        }
        own["score"] = scores[kind]
    model = build_model(DIAMOND, QUESTIONS, calibrate(DIAMOND, QUESTIONS, odd).parameters)
    assert (np.diff(model.outlook(model.overlay(odd["s0"])).chances) < 0).all()
    right, wrong = odd["s0"].copy(), odd["s0"].copy()
    right["score"], wrong["score"] = 1, 0
    assert (np.diff(mastered(model, wrong, right), axis=0) > 0).all()


def test_an_experts_table_is_kept_unless_asked_and_counts_again_once_changed(records):
    def with_table(row):
        return [*DIAMOND[:-1], Item("lone", (), (row,))]

    row, other = (0.85, 0.05, 0.05, 0.05), (0.7, 0.1, 0.1, 0.1)
    kept = calibrate(with_table(row), QUESTIONS, records).parameters
    replaced = calibrate(with_table(row), QUESTIONS, records, replace_tables=True).parameters
    np.testing.assert_allclose(build_model(with_table(row), QUESTIONS, kept).prior[-1], row)
    assert build_model(with_table(row), QUESTIONS, replaced).prior[-1, 0] < 0.5
    np.testing.assert_allclose(build_model(with_table(other), QUESTIONS, replaced).prior[-1], other)


@pytest.mark.parametrize("in_order", [True, False])
def test_real_prerequisites_are_told_from_idle_ones(rng, in_order):
    items = chain(9)
    questions, real = questions_on(items, 5), np.arange(9) % 2 == 1
    _, records = simulate(
        true_model(items, questions, rng, strength=3.0 * real), rng, students=400, in_order=in_order
    )
    learnt = build_model(items, questions, calibrate(items, questions, records).parameters).parameters.items
    assert learnt["strength"][2:9:2].max() < 0.7
    assert learnt["strength"][1:9:2].min() > 1.3


def test_one_student_is_too_few(records):
    with pytest.raises(TooLittleEvidence, match="Only 1 student has"):
        calibrate(DIAMOND, QUESTIONS, {"s0": records["s0"], "silent": records["s0"][:0]})


def test_measures_agree_with_scikit_learn(fitted):
    from sklearn.calibration import calibration_curve
    from sklearn.metrics import log_loss, roc_auc_score

    scores, expected = fitted.scores, fitted.after
    assert accuracy.auc(scores, expected.round(1)) == pytest.approx(roc_auc_score(scores, expected.round(1)))
    assert accuracy.log_losses(scores, expected).mean() == pytest.approx(log_loss(scores, expected))
    observed, stated = calibration_curve(scores, expected, n_bins=10)
    np.testing.assert_allclose(accuracy.bins(scores, expected)[:2], [stated, observed])
