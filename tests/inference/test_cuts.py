import numpy as np
import pytest

from app.inference import DEFAULT_BUDGET, Network, compile_network
from app.learner.course import Item
from app.learner.model import build_model
from tests.data import curriculum
from tests.inference.networks import (
    grid_parents,
    indexed,
    random_likelihoods,
    random_parents,
    reduced_curriculum,
    with_random_tables,
)


def assert_distributions(marginals):
    assert (marginals >= 0).all()
    np.testing.assert_allclose(marginals.sum(axis=-1), 1, rtol=0, atol=1e-12)


def test_the_budget_decides_what_is_exact():
    network = with_random_tables(grid_parents(4, 4), np.random.default_rng(0))
    cells = compile_network(network).report().cells
    assert compile_network(network, budget=cells).exact
    cut = compile_network(network, budget=cells // 4).report()
    assert not cut.exact
    assert cut.cells < cells
    assert all(parent in network.parents[child] for parent, child in cut.cut_edges)


@pytest.mark.parametrize("seed", range(8))
def test_a_cut_network_stays_close_to_the_exact_one(seed):
    rng = np.random.default_rng(seed)
    network = with_random_tables(
        grid_parents(6, 6) if seed % 2 else random_parents(rng, 40), rng, concentration=2
    )
    likelihoods = random_likelihoods(rng, len(network.parents))
    if seed > 3:
        likelihoods[3, 0] = 1e-200
    exact, cut = compile_network(network, budget=10**8), compile_network(network, budget=1000)
    assert exact.exact
    assert not cut.exact
    errors = np.abs(cut.marginals(likelihoods) - exact.marginals(likelihoods))
    assert errors.max() < 0.03
    assert errors.mean() < 0.003


def test_evidence_in_one_part_does_not_move_another():
    rng = np.random.default_rng(0)
    grid = grid_parents(5, 5)
    parents = grid + [[parent + 25 for parent in before] for before in grid]
    compiled = compile_network(with_random_tables(parents, rng), budget=1000)
    likelihoods = np.ones((2, 50, 4))
    likelihoods[1, :25] = random_likelihoods(rng, 25)
    without, given = compiled.marginals(likelihoods)
    assert (without[25:] == given[25:]).all()


@pytest.mark.parametrize("seed", range(10))
def test_tables_of_zeros_and_contradictions_still_end_in_distributions(seed):
    rng = np.random.default_rng(seed)
    parents = tuple(map(tuple, grid_parents(6, 6)))
    network = Network(parents, tuple(np.eye(4)[rng.integers(4, size=4 ** len(before))] for before in parents))
    likelihoods = np.where(rng.random((36, 1)) < 0.4, np.eye(4)[rng.integers(4, size=36)], 1)
    assert_distributions(compile_network(network, budget=1000).marginals(likelihoods))


@pytest.mark.parametrize("name", ["common-core-k5", "common-core", "metacademy", "random", "two layers"])
def test_wide_graphs_fit_the_budget(name):
    rng = np.random.default_rng(0)
    if name == "random":
        parents = random_parents(rng, 2000)
    elif name == "two layers":
        parents = [[]] * 40 + [rng.choice(40, 3, replace=False) for _ in range(1000)]
    else:
        parents = indexed(reduced_curriculum(name))
    compiled = compile_network(with_random_tables(parents, rng))
    assert compiled.report().cells <= DEFAULT_BUDGET
    assert_distributions(compiled.marginals(random_likelihoods(rng, len(parents))))


def test_common_core_k5_is_within_a_hundredth_of_exact():
    items = [Item(item, tuple(before)) for item, before in curriculum("common-core-k5").items()]
    compiled = build_model(items, {}).network
    rng = np.random.default_rng(11)
    likelihoods = [random_likelihoods(rng, len(compiled.network.parents)) for _ in range(4)]
    exact = compile_network(compiled.network, budget=2**28)
    assert exact.exact
    assert np.abs(compiled.marginals(likelihoods) - exact.marginals(likelihoods)).max() <= 0.01
