"""What every estimator promises, whatever its formula."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from app.bayes import ALGORITHMS, Classifier, as_table, dump_model, load_model, make_classifier
from app.bayes.counting import TooLargeError
from app.bayes.dynamic import DNBN

every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def mixed_rows(count=150, *, classes=3, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=count)
    colours = (labels + random.integers(2, size=count)) % 4
    rows = [
        {
            "size": label + random.normal(scale=0.6),
            "colour": "rgby"[colour],
            "shade": "rgby"[colour if random.random() < 0.8 else 0],
            "noise": int(random.integers(5)),
            "constant": "same",
            "empty": None,
        }
        for label, colour in zip(labels, colours, strict=True)
    ]
    return [
        {name: None if random.random() < 0.1 else cell for name, cell in row.items()} for row in rows
    ], labels


def assert_distributions(probabilities):
    assert np.isfinite(probabilities).all()
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=-1), 1)


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
@pytest.mark.parametrize(
    "estimator",
    [
        *(make_classifier(name) for name in ALGORITHMS if name not in ("gsanb1", "gsanb2", "dnbn")),
        make_classifier("dnbn", select=False),
        DNBN(bandwidths=(0.3,)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learns_own_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_estimators_work_in_pipelines_and_searches():
    rows, labels = mixed_rows()
    frame = pd.DataFrame(rows)
    pipeline = make_pipeline(StandardScaler(), make_classifier("hnb"))
    assert cross_val_score(pipeline, frame[["size", "noise"]], labels, cv=3).mean() > 0.55
    search = GridSearchCV(make_classifier("gsanb3"), {"penalty": [0.5, 2]}, cv=3, scoring="roc_auc_ovr")
    assert search.fit(frame, labels).best_score_ > 0.8


def test_predicting_imports_no_heavy_library(tmp_path):
    models = [dump_model(make_classifier(name).fit(*mixed_rows())) for name in ALGORITHMS]
    (tmp_path / "models.json").write_text(json.dumps(models))
    script = (
        "import json, sys; from app.bayes import load_model\n"
        "for model in json.load(open(sys.argv[1])): load_model(model).explain([{'size': 1}])\n"
        "print(sorted({'sklearn', 'pandas', 'pygal'} & set(sys.modules)))"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "models.json"], capture_output=True, text=True
    )
    assert run.stdout == "[]\n", run.stderr


@every_algorithm
def test_a_stored_model_predicts_the_same(algorithm):
    rows, labels = mixed_rows()
    model = make_classifier(algorithm).fit(rows, np.array(["low", "mid", "top"])[labels])
    loaded = load_model(json.loads(json.dumps(dump_model(model), allow_nan=False)))
    np.testing.assert_array_equal(loaded.predict_proba(rows), model.predict_proba(rows))
    assert loaded.predict(rows).tolist() == model.predict(rows).tolist()


def test_models_stored_in_format_1_still_give_their_predictions():
    """The file holds models of simulated rows. Never rewrite it: users have such models."""
    lines = Path(__file__).with_name("stored_format_1.jsonl").read_text().splitlines()
    assert len(lines) == 12
    for stored in map(json.loads, lines):
        probabilities = load_model(stored["model"]).predict_proba(stored["rows"])
        np.testing.assert_allclose(probabilities, stored["probabilities"], atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 2}, "format 1"), ({"estimator": "eval"}, "eval")]
)
def test_an_unknown_stored_model_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        load_model(dump_model(make_classifier("nb").fit(*mixed_rows())) | change)


@every_algorithm
def test_unseen_values_count_as_missing_and_odd_numbers_do_no_harm(algorithm):
    model = make_classifier(algorithm).fit(*mixed_rows())
    probabilities = model.predict_proba([{"size": 2, "colour": "purple"}, {"size": 2}, {}, {"size": 1e300}])
    assert_distributions(probabilities)
    np.testing.assert_array_equal(probabilities[0], probabilities[1])
    assert model.predict_proba([]).shape == (0, 3)


@every_algorithm
def test_explanations_are_the_predictions_with_one_cell_missing(algorithm):
    rows, labels = mixed_rows()
    model = make_classifier(algorithm).fit(rows, labels)
    asked = [*rows[:8], {"size": 0}, {"size": 0, "colour": "r"}, {}]
    explanation = model.explain(asked)
    np.testing.assert_allclose(explanation.probabilities, model.predict_proba(asked), atol=1e-12)
    for place, name in enumerate(rows[0]):
        without = model.predict_proba([row | {name: None} for row in asked])
        np.testing.assert_allclose(explanation.without[:, place], without, atol=1e-12)


@every_algorithm
@pytest.mark.parametrize(
    ("rows", "labels"),
    [([["a"]], ["x"]), ([[1.0], [2.0]], ["x", "y"]), ([[None, None]] * 3, ["x", "y", "x"])],
    ids=["one row", "one column", "nothing known"],
)
def test_the_smallest_tables_give_distributions(algorithm, rows, labels):
    assert_distributions(make_classifier(algorithm).fit(rows, labels).explain(rows).without)


@pytest.mark.parametrize("algorithm", ["nb", "hnb", "tan", "aode"])
def test_hundreds_of_attributes_do_not_underflow(algorithm):
    random = np.random.default_rng(1)
    labels = np.arange(60) % 2
    rows = np.array(list("abc"))[random.integers(2, size=(60, 240)) + labels[:, None]]
    model = make_classifier(algorithm).fit(rows, labels)
    assert model.score(rows, labels) == 1
    assert np.isfinite(model.predict_log_proba(rows)).all()


def test_rows_without_a_class_are_dropped():
    with_gaps = make_classifier("nb").fit([["a"], ["b"], ["a"], ["b"]], ["x", "y", None, ""])
    assert with_gaps.classes_.tolist() == ["x", "y"]
    np.testing.assert_allclose(with_gaps.predict_proba([["a"]]), [[2 / 3, 1 / 3]])


def test_columns_are_matched_by_name():
    rows, labels = mixed_rows()
    frame = pd.DataFrame(rows).convert_dtypes()
    model = make_classifier("hnb").fit(frame, labels)
    expected = model.predict_proba(rows[:20])
    np.testing.assert_array_equal(model.predict_proba(frame[frame.columns[::-1]][:20]), expected)
    np.testing.assert_array_equal(model.predict_proba(as_table(rows[:3]))[:3], expected[:3])
    with pytest.raises(ValueError, match="no column 'size'"):
        model.predict(frame.rename(columns={"size": "sise"}))
    with pytest.raises(ValueError, match="'size' holds numbers, and 'big'"):
        model.predict([{"size": "big"}])


@pytest.mark.parametrize("algorithm", ["hnb", "aode", "tan", "gsanb3", "a2de"])
def test_tables_too_large_for_memory_are_refused(algorithm):
    rows = [[f"id{row}", f"name{row}", f"mail{row}"] for row in range(3000)]
    with pytest.raises(TooLargeError):
        make_classifier(algorithm).fit(rows, np.arange(3000) % 5)


def test_the_registry_names_its_choices():
    assert all(isinstance(make_classifier(name), Classifier) for name in ALGORITHMS)
    with pytest.raises(ValueError, match=r"no algorithm 'svm'.*iwhnb"):
        make_classifier("svm")
