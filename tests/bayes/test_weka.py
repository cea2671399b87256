"""Agreement with Weka 3.6.14's own output."""

import numpy as np
import pytest

from app.bayes import cross_validate, make_classifier, measure
from app.bayes.discretise import mdl_cuts
from tests.bayes.datasets import school, weka_probabilities, weka_split
from tests.data import read_rows


@pytest.mark.parametrize(
    ("algorithm", "settings", "reference"),
    [
        ("nb", {}, "proba_nb"),
        ("nb", {}, "proba_nb_missing"),
        ("hnb", {}, "proba_hnb"),
        ("aode", {}, "proba_aode"),
        ("aode", {}, "proba_aode_missing"),
        ("aode", {"m": 1}, "proba_aode_m"),
        ("aode", {"m": 1}, "proba_aode_m_missing"),
        ("a2de", {"n": 1}, "proba_aode_m"),
        ("a2de", {"n": 1}, "proba_aode_m_missing"),
        ("tan", {"criterion": "bayes"}, "proba_tan_bayes"),
        ("tan", {"root": "Medu"}, "proba_tan_entropy"),
        # These come from a separate numpy implementation: Weka has no such classifiers.
        ("avfwnb", {}, "notweka_proba_avfwnb"),
        ("iwhnb", {}, "notweka_proba_iwhnb"),
        ("a2de", {}, "notweka_proba_a2de"),
    ],
)
def test_probabilities_match_the_reference(algorithm, settings, reference):
    suffix = "_missing" if reference.endswith("_missing") else ""
    model = make_classifier(algorithm, **settings).fit(*weka_split(f"train{suffix}"))
    probabilities = model.predict_proba(weka_split(f"test{suffix}")[0])
    np.testing.assert_allclose(probabilities, weka_probabilities(reference), rtol=0, atol=1e-9)


@pytest.mark.parametrize("subject", ["por", "mat"])
def test_mdl_cuts_match_weka(subject):
    table, bands = school(subject)
    for row in read_rows(f"weka-reference/mdl_cuts_{subject}.csv"):
        cuts = mdl_cuts(table.select([row["column"]]).values[:, 0], bands)
        assert cuts == [float(cut) for cut in row["cut_points"].split()], row["column"]


@pytest.mark.parametrize(
    ("algorithm", "accuracy", "log_loss"),
    [("nb", 0.722, 0.687), ("hnb", 0.722, 0.666), ("iwhnb", 0.712, 0.702)],
)
def test_cross_validation_gives_the_known_figures_and_so_leaks_nothing(algorithm, accuracy, log_loss):
    table, bands = school("por")
    rows = read_rows("weka-reference/folds_por.csv")
    repeats = [np.array([int(row[f"seed0_rep{repeat}"]) for row in rows]) for repeat in range(3)]
    predictions = [cross_validate(make_classifier(algorithm), table, bands, folds=folds) for folds in repeats]
    metrics = measure(np.tile(bands, 3), np.concatenate(predictions))
    assert (metrics.accuracy, metrics.log_loss) == pytest.approx((accuracy, log_loss), abs=0.001)
