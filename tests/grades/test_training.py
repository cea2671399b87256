import json
from functools import cache
from pathlib import Path

import numpy as np
import orjson
import pytest

from app.bayes import ALGORITHMS
from app.errors import Conflict
from app.grades import options
from app.grades.model import from_json
from app.grades.prediction import predict_students
from app.grades.review import review
from app.grades.training import classifier_for
from app.grades.versions import SHIPPED_FILE
from tests.grades.schools import OWN, in_bands, simulated, simulated_long, trained, uci


def stored(model):
    return from_json(orjson.loads(orjson.dumps(model.to_json())))


def shipped():
    return from_json(json.loads(SHIPPED_FILE.read_text())["model"])


@cache
def por():
    columns = uci()
    return trained(
        columns, exclude=[c["column"] for c in json.loads(SHIPPED_FILE.read_text())["report"]["left_out"]]
    )


def test_the_options_name_every_algorithm():
    assert tuple(options.ALGORITHMS) == ALGORITHMS


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_learns_and_survives_storage(algorithm):
    result = trained(simulated(), algorithm, exclude="Gender", **OWN)
    students = [{"Autumn": 20, "Spring": 25}, {"Autumn": 88, "Spring": 90, "Set": "red"}, {}]
    weak, strong, unknown = predict_students(stored(result.model), students)
    assert [weak, strong, unknown] == predict_students(result.model, students)
    assert (weak["band"], strong["band"]) == ("Fail", "Distinction")
    assert weak["risk"] > unknown["risk"] > strong["risk"]
    assert 0.55 < result.report["metrics"]["accuracy"] < 0.85


@pytest.mark.parametrize("algorithm", ["dnbn", "iwhnb-tuned", "nb"])
def test_a_long_table_predicts_the_next_band(algorithm):
    fields = OWN | {"target": "mark", "student_column": "student", "time_column": "week"}
    result = trained(simulated_long(), algorithm, **fields)
    weak, strong, _ = predict_students(stored(result.model), [{"mark": [30, None, 25]}, {"mark": 90}, {}])
    assert (weak["band"], strong["band"]) == ("Fail", "Distinction")
    assert all(len(set(result.folds[result.past.students == student])) == 1 for student in range(60))
    assert review(result, active=result.model).comparisons["active_model"]["accuracy"] > 0.55


def test_published_iwhnb_gets_about_71_percent():
    assert trained(uci(), "iwhnb", include="*").report["metrics"]["accuracy"] == pytest.approx(
        0.71, abs=0.015
    )


def test_the_shipped_model_is_what_its_script_builds():
    table = por().past.table
    np.testing.assert_allclose(shipped().probabilities(table), por().model.probabilities(table), atol=0.005)


def test_por_on_another_scale_scores_the_same():
    random = np.random.default_rng(0)
    table = {name: uci()[name] for name in (attribute.name for attribute in por().model.attributes)}
    for old, new in (("G1", "Autumn"), ("G2", "Spring"), ("G3", "Exam")):
        table.pop(old, None)
        table[new] = ["ABS" if random.random() < 0.02 else 5 * mark for mark in uci()[old]]
    result = trained(table, target="Exam", bands="A=80, B=70, C=60, D=50, E=0")
    assert result.report["metrics"]["accuracy"] == pytest.approx(
        por().report["metrics"]["accuracy"], abs=0.02
    )


def test_the_model_holds_no_student():
    small, large = (trained(simulated(count), "nb", **OWN) for count in (200, 4000))
    text = orjson.dumps([large.model.to_json(), large.report])
    assert b"pupil-" not in text
    assert b"girl" not in orjson.dumps(large.model.to_json())
    assert len(text) < 2 * len(orjson.dumps([small.model.to_json(), small.report]))


def test_groups_and_the_cost_of_leaving_them_out_are_reported():
    table = simulated()
    table["Gender"][0] = "other"
    result = trained(table, "nb", **OWN)
    right = result.held_out.argmax(axis=1) == result.past.bands
    girls = np.array(table["Gender"]) == "girl"
    groups = result.report["accuracy_by_group"]["Gender"]
    assert groups["girl"] == {"rows": girls.sum(), "accuracy": right[girls].mean()}
    assert "other" not in groups
    included = trained(table, "nb", include="*", **OWN).report["metrics"]
    assert result.report["with_sensitive_columns"]["log_loss"] == pytest.approx(included["log_loss"])


def test_a_band_that_nobody_reached_stays_possible():
    table = simulated() | {"Final": np.minimum(simulated()["Final"], 89).tolist()}
    model = trained(table, "nb", target="Final", bands="Top=90, Pass=45, Fail=0").model
    assert 0 < predict_students(model, [{"Spring": 99}])[0]["probabilities"]["Top"] < 0.01


def test_retraining_on_the_same_students_is_not_held_back():
    comparisons, objection = review(por(), active=shipped())
    assert objection is None
    assert comparisons["active_model"]["log_loss"] < por().model.held_out_loss
    assert comparisons["latest_grade_rule"]["accuracy"] == pytest.approx(0.729, abs=0.001)


def test_a_clearly_worse_model_is_held_back():
    assert "than the active model" in review(trained(uci(), "nb", exclude="G2"), active=shipped()).objection
    assert "the latest grade" in review(trained(uci("mat"), "avfwnb", include="*"), active=None).objection


def test_a_file_whose_results_were_shuffled_is_held_back():
    table = uci()
    table["G3"] = np.random.default_rng(0).permutation(table["G3"]).tolist()
    for active in (shipped(), None):
        assert "no better than" in review(trained(table, "nb"), active=active).objection


def test_models_with_other_bands_or_columns_are_not_compared():
    other_bands = trained(uci(), "nb", bands="Pass=10, Fail=0")
    other_columns = trained({name.replace("G2", "T2"): cells for name, cells in uci().items()}, "nb")
    for result in (other_bands, other_columns):
        assert review(result, active=shipped()).comparisons["active_model"] is None


def test_a_model_stored_in_format_1_still_predicts_the_same():
    """The sample, trained on simulated students, stands for schools' databases. Never write it again."""
    sample = json.loads((Path(__file__).parent / "model-format-1.json").read_text())
    predictions = predict_students(from_json(sample["model"]), sample["students"])
    assert [prediction["risk"] for prediction in predictions] == pytest.approx(sample["risks"], abs=1e-6)


def test_a_model_from_a_newer_release_is_refused():
    with pytest.raises(Conflict, match="newer release"):
        from_json(shipped().to_json() | {"format": 2})


@pytest.mark.parametrize("names", ["DCBA", ("Fail", "C", "B", "A"), ("Red", "Amber", "Green", "Gold")])
def test_earlier_grades_may_be_the_bands_of_a_numeric_target(names):
    table = simulated(80)
    table["Spring"] = in_bands(table["Spring"], names)
    bands = json.dumps(dict(zip(names[::-1], [75, 60, 45, 0], strict=True)))
    result = trained(table, "nb", target="Final", bands=bands, earlier_grades="Autumn, Spring")
    rule = review(result, active=None).comparisons["latest_grade_rule"]
    assert rule["accuracy"] == np.mean(np.equal(table["Spring"], in_bands(table["Final"], names)))
    assert not classifier_for("dnbn", result.past).floors


def test_letters_that_end_in_fail_give_a_risk_of_failing():
    table = simulated(80)
    table["Final"] = in_bands(table["Final"], ("Fail", "C", "B", "A"))
    (prediction,) = predict_students(trained(table, "nb", target="Final").model, [{"Spring": 30}])
    assert list(prediction["probabilities"]) == ["A", "B", "C", "Fail"]
    assert prediction["risk"] == pytest.approx(prediction["probabilities"]["Fail"])
