import numpy as np
import pytest
from scipy.stats import norm

from app.bayes import make_classifier, table_from_columns
from app.bayes.dynamic import DNBN
from app.bayes.series import PREVIOUS, TIME, history
from app.bayes.validation import rolling_origin


def test_the_score_is_the_transition_times_the_kernel_densities():
    marks, labels = np.array([1.0, 2.0, 4.0, 7.0, 8.0]), np.array([0, 0, 0, 1, 1])
    rows = [{"before": before, "mark": mark} for before, mark in zip("aaabb", marks, strict=True)]
    model = DNBN(previous="before", select=False, bandwidths=(None,), pooled_rows=0).fit(rows, labels)
    densities = np.array(
        [norm.pdf(5, marks[labels == c], marks.std() / np.sum(labels == c) ** 0.5).mean() for c in (0, 1)]
    )
    for row, scores in [
        ({"before": "a", "mark": 5}, densities * [4 / 5, 1 / 5]),
        ({"before": "b"}, np.array([1 / 4, 3 / 4])),
        ({"mark": 5}, densities * [4 / 7, 3 / 7]),
    ]:
        np.testing.assert_allclose(model.predict_proba([row])[0], scores / scores.sum())


def test_each_class_borrows_one_row_of_everyone_by_default():
    marks = np.array([0.0, 1.0, 9.0])
    model = DNBN(select=False, bandwidths=(0.5,)).fit(marks[:, None], [0, 0, 1])
    kernels = norm.pdf(2, marks, 0.5 * marks.std())
    scores = np.array([3 * (kernels[:2].sum() + kernels.mean()) / 3, 2 * (kernels[2] + kernels.mean()) / 2])
    np.testing.assert_allclose(model.predict_proba([[2]])[0], scores / scores.sum())


@pytest.mark.parametrize("count", [150, 3000])
def test_selection_finds_the_signal_first(count):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=count)
    cells = {"noise": random.normal(size=count), "signal": 8 * labels + random.normal(size=count)}
    assert DNBN().fit(table_from_columns(cells), labels).attributes_ == ["signal"]


def test_selection_respects_time():
    # The column tells the class in each era, but what it meant in one is wrong in the next.
    random = np.random.default_rng(0)
    era, labels = random.permutation(np.repeat([0, 1], [500, 100])), random.random(600) < 0.3
    table = table_from_columns({"era": era, "fickle": (labels ^ (era == 1)) * 1.0})
    assert DNBN(time="era").fit(table, labels).attributes_ == []
    assert DNBN().fit(table.select(["fickle"]), labels).attributes_ == ["fickle"]


def test_steps_follow_time_and_never_cross_series():
    marks, labels = table_from_columns({"mark": [30, 5, 10, None, 7]}), np.array([3, 0, 1, 2, 4])
    past = history(marks, labels, series=np.array([0, 1, 0, 0, 1]), times=np.array([3.0, 1, 1, 2, 2]))
    steps, following = past.steps(labels)
    assert steps.names == (PREVIOUS, TIME, "mark", "mark before", "mark mean")
    np.testing.assert_array_equal(
        steps.values, [[0, 1, 5, np.nan, 5], [1, 1, 10, np.nan, 10], [2, 2, np.nan, 10, 10]]
    )
    assert following.tolist() == [4, 2, 3]


def test_rolling_origin_trains_on_the_past_alone():
    labels, times = np.array([1, 0, 0, 1, 1]), np.array([3, 1, 1, 2, 3])
    table = table_from_columns({"constant": ["a"] * 5})
    probabilities = rolling_origin(make_classifier("nb"), table, labels, times=times, origins=[2, 3])
    assert np.isnan(probabilities[1:3]).all()
    np.testing.assert_allclose(probabilities[[3, 0, 4]], [[1, 0], [0.6, 0.4], [0.6, 0.4]])


def test_a_wide_table_pools_every_step_of_every_sequence():
    # From a pass (class 0): 12 -> 14, 14 -> pass, 11 -> 3. From a fail: 3 -> fail, 8 -> pass.
    rows = [{"G1": 12, "G2": 14}, {"G1": 11, "G2": 3}, {"G1": None, "G2": 8}]
    model = make_classifier("dnbn", sequence=["G1", "G2"], floors=[10, 0]).fit(rows, [0, 1, 0])
    np.testing.assert_array_equal(model.state_["network"]["steps"], [[1, 1], [2, 1]])
    np.testing.assert_array_equal(model.predict_proba([{"G1": 10}]), model.predict_proba([{"G2": 10}]))


@pytest.mark.parametrize("floors", [(), (10, 0)])
def test_the_latest_known_value_drives_a_wide_prediction(floors):
    random = np.random.default_rng(0)
    marks = (random.uniform(0, 20, (300, 1)) + random.normal(size=(300, 3)).cumsum(axis=1)).round()
    model = make_classifier("dnbn", sequence=["x0", "x1"], floors=floors).fit(
        marks[:, :2], 1 * (marks[:, 2] < 10)
    )
    assert model.predict([[15, 16], [16, None], [5, 4], [4, None]]).tolist() == [0, 0, 1, 1]
