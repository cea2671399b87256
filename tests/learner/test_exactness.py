"""With an expert's tables the model is the textbook network, checked against the full joint distribution."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import t

from app.learner.course import Item
from app.learner.model import build_model
from app.learner.parameters import DAY
from tests.learner.courses import answers, observations, probabilities


def random_course(rng, size=7):
    items = []
    for n in range(size):
        parents = rng.permutation(n)[: rng.integers(0, 5)]
        table = rng.dirichlet(np.full(4, 0.6), 4 ** len(parents))
        items.append(Item(str(n), tuple(map(str, parents)), tuple(map(tuple, table))))
    return items


def enumerated(items, given):
    factors = []
    for n, item in enumerate(items):
        axes = [*map(int, item.prerequisites), n]
        factors += [np.reshape(item.table, (4,) * len(axes)), axes]
    for n, value in given.items():
        factors += [np.eye(4)[value] if np.isscalar(value) else value, [n]]
    joint = np.einsum(*factors, list(range(len(items))))
    return (
        np.array([np.moveaxis(joint, n, 0).reshape(4, -1).sum(axis=1) for n in range(len(items))])
        / joint.sum()
    )


@pytest.mark.parametrize("seed", range(12))
def test_ratings_and_likelihoods_are_hard_and_soft_evidence(seed):
    rng = np.random.default_rng(seed)
    items = random_course(rng)
    given = {
        int(n): rng.integers(4) if rng.random() < 0.4 else rng.random(4)
        for n in rng.permutation(7)[: seed % 6]
    }
    records = observations(given)
    records["at"] = rng.integers(0, 3, len(records))
    np.testing.assert_allclose(
        probabilities(build_model(items, {}), records), enumerated(items, given), atol=1e-12
    )


COPY = tuple(map(tuple, np.eye(4)))
WITH_ZEROS = [Item("0", (), ((0.5, 0.3, 0.2, 0),)), Item("1", ("0",), COPY)]


def test_zeros_stay_exact_while_the_evidence_is_possible():
    given = {1: np.array([0, 1e-30, 3e-30, 1])}
    found = probabilities(build_model(WITH_ZEROS, {}), observations(given))
    np.testing.assert_allclose(found, enumerated(WITH_ZEROS, given), atol=1e-12)


@pytest.mark.parametrize("given", [{0: 2, 1: 0}, {0: 3}, {0: 3, 1: 3}, {1: np.array([0, 0, 0, 1.0])}])
def test_impossible_evidence_still_gives_probabilities_and_keeps_the_rating(given):
    found = probabilities(build_model(WITH_ZEROS, {}), observations(given))
    np.testing.assert_allclose(found.sum(axis=1), 1)
    for item, state in given.items():
        assert not np.isscalar(state) or found[item, state] == 1


@pytest.mark.parametrize("scores", [[1], [0], [1, 1, 0.5]])
def test_one_sitting_agrees_with_numerical_integration(scores):
    """The skill has a t prior, and counts toward the two states whose anchors lie around its chance."""
    skill = np.linspace(-4.525, 5.875, 5001)
    chance, prior = expit(skill), t.pdf(skill, 5, loc=0.35, scale=1.5)
    shares = np.array([np.interp(chance, [0.15, 0.4, 0.75, 0.93], state[::-1]) for state in np.eye(4)])
    likelihood = shares @ (prior * chance ** sum(scores) * (1 - chance) ** (len(scores) - sum(scores)))
    likelihood /= shares @ prior
    records = answers((0, scores))
    records["at"] = 0
    found = probabilities(build_model([Item("only")], {}), records)[0]
    np.testing.assert_allclose(found, likelihood / likelihood.sum(), atol=0.01)


def test_ratings_do_not_age_in_a_course_of_expert_tables():
    items, given = random_course(np.random.default_rng(0)), {1: 0, 4: np.array([0.1, 0.2, 0.5, 0.9])}
    model = build_model(items, {})
    mastery = model.mastery([model.overlay(observations(given))], at=1000 * DAY)
    np.testing.assert_allclose(mastery.probabilities[0], enumerated(items, given), atol=1e-12)
    assert not mastery.stale.any()


def test_ratings_that_conflict_in_one_sitting_are_averaged_and_outrank_its_answers():
    records = np.concatenate([observations({0: 0}), answers((0, [0])), observations({0: 2})])
    np.testing.assert_allclose(probabilities(build_model([Item("only")], {}), records)[0], [0.5, 0, 0.5, 0])
