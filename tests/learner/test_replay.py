import numpy as np
import pytest

from app.learner import replay
from app.learner.model import build_model
from tests.learner.courses import HOURS, answers, mixed_records
from tests.learner.test_behaviours import course


@pytest.fixture(params=["diamond", "calibrated diamond", "alcpl-precalculus", "calibrated common-core-k5"])
def model(request):
    return build_model(*course(request.param))


def test_replay_is_the_prediction_from_the_overlay_at_the_time(model, monkeypatch):
    monkeypatch.setattr(replay, "_BATCH_NODES", 7 * len(model.node_names))
    rng = np.random.default_rng(0)
    records = mixed_records(model, 120, rng)
    runs = answers((-1, rng.integers(0, 2, 30)))
    runs["at"], runs["question"] = (
        100 * HOURS + np.arange(30),
        rng.integers(0, len(model.questions), 10).repeat(3),
    )
    records = rng.permutation(np.concatenate([records, runs]))
    expected = replay.replay(model, records)
    assert (np.isnan(expected) == np.isnan(records["score"])).all()
    for place in np.flatnonzero(records["question"] >= 0):
        overlay = model.overlay(records, until=records["at"][place] - 1)
        assert expected[place] == pytest.approx(
            model.expected_scores(overlay, at=records["at"][place])[records["question"][place]], abs=1e-9
        )


def test_a_prediction_sees_neither_its_own_answer_nor_a_later_one(model):
    records = mixed_records(model, 120, np.random.default_rng(1))
    records["attempt"][::3] = records["at"][::3] // (7 * HOURS)
    expected = replay.replay(model, records)
    for moment in (0, 20 * HOURS, 45 * HOURS):
        changed = records.copy()
        changed["score"] = np.where(records["at"] >= moment, 1 - records["score"], records["score"])
        found, unseen = replay.replay(model, changed), records["at"] <= moment
        np.testing.assert_allclose(found[unseen], expected[unseen], rtol=0, atol=1e-12)
        assert np.nanmax(np.abs(found - expected)) > 1e-3
