from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.inference import Network, compile_network
from tests.inference.networks import (
    enumerate_marginals,
    grid_parents,
    indexed,
    random_likelihoods,
    random_parents,
    reduced_curriculum,
    with_random_tables,
)
from tests.inference.peers import pgmpy_marginals, pyagrum_marginals, to_pgmpy

EVEN = np.full((1, 4), 0.25)


def assert_close(got, expected, tolerance=1e-12):
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance, equal_nan=False)


@pytest.mark.parametrize("seed", range(60))
def test_random_networks_equal_enumeration(seed):
    rng = np.random.default_rng(seed)
    network = with_random_tables(random_parents(rng, 1 + seed % 9, most=4), rng)
    likelihoods = random_likelihoods(rng, len(network.parents))
    likelihoods[0] = np.eye(4)[seed % 4]
    if seed % 2:
        likelihoods[-1, (seed + 1) % 4] = 1e-200  # Too small for the fast arithmetic.
    compiled = compile_network(network)
    assert compiled.exact
    assert_close(compiled.marginals(likelihoods), enumerate_marginals(network, likelihoods))


@pytest.mark.parametrize(
    "parents",
    [[[], [0], [0], [1, 2]], [[], [0], [], [2], []], [[]]],
    ids=["an undirected loop", "two chapters and a lone item", "one item"],
)
def test_shapes_that_have_broken_other_libraries(parents):
    network = with_random_tables(parents, np.random.default_rng(0))
    likelihoods = np.ones((len(parents), 4))
    likelihoods[-1] = [1, 0, 0, 0]
    assert_close(compile_network(network).marginals(likelihoods), enumerate_marginals(network, likelihoods))


@pytest.mark.parametrize("seed", range(3))
def test_larger_networks_equal_pgmpy(seed):
    rng = np.random.default_rng(seed)
    network = with_random_tables(random_parents(rng, 20, reach=6), rng)
    likelihoods = random_likelihoods(rng, 20)
    expected = pgmpy_marginals(*to_pgmpy(network, likelihoods), range(20))
    assert_close(compile_network(network).marginals(likelihoods), expected, 1e-9)


@pytest.mark.parametrize(
    "name", ["metacademy-linear-algebra", "common-core-6-8", "alcpl-precalculus", "junyi-hiercdf"]
)
def test_real_curricula_equal_pyagrum(name):
    rng = np.random.default_rng(0)
    network = with_random_tables(indexed(reduced_curriculum(name)), rng)
    likelihoods = random_likelihoods(rng, len(network.parents))
    compiled = compile_network(network)
    assert compiled.exact
    assert_close(compiled.marginals(likelihoods), pyagrum_marginals(network, likelihoods), 1e-9)


def test_a_deep_chain_equals_forward_backward():
    rng = np.random.default_rng(0)
    network = with_random_tables([[], *([node] for node in range(2999))], rng)
    likelihoods = rng.uniform(0, 1, (3000, 4)) ** 8
    forward, backward = [network.tables[0][0] * likelihoods[0]], [np.ones(4)]
    for node in range(1, 3000):
        forward.append(forward[-1] / forward[-1].sum() @ network.tables[node] * likelihoods[node])
        backward.append(network.tables[-node] @ (backward[-1] / backward[-1].sum() * likelihoods[-node]))
    expected = np.array(forward) * backward[::-1]
    assert_close(compile_network(network).marginals(likelihoods), expected / expected.sum(1, keepdims=True))


def test_a_hub_weighs_thousands_of_children_that_disagree():
    """Each run of children alone makes a state less likely than the smallest double."""
    table = np.full((4, 4), 0.01) + 0.96 * np.eye(4)
    states = [0] * 700 + [3] * 1401 + [0] * 700
    network = Network(((), *[(0,)] * len(states)), (EVEN, *[table] * len(states)))
    marginals = compile_network(network).marginals(np.vstack([np.ones(4), np.eye(4)[states]]))
    assert_close(marginals[0], [1 / 98, 0, 0, 97 / 98], 1e-9)


@pytest.mark.parametrize("scale", [1e-310, 1e-200, 1e200, 1.7e308])
def test_the_scale_of_a_likelihood_does_not_matter(scale):
    rng = np.random.default_rng(0)
    compiled = compile_network(with_random_tables(grid_parents(3, 3), rng))
    likelihoods = random_likelihoods(rng, 9)
    assert_close(compiled.marginals(likelihoods * scale), compiled.marginals(likelihoods), 1e-10)


def test_impossible_evidence_is_believed_and_disturbs_nothing_else():
    copy, rare = np.eye(4), np.array([[1 - 1e-13, 1e-13, 0, 0]])
    network = Network(((), (0,), (1,), (), (3,)), (EVEN, copy, copy, rare, copy))
    likelihoods = np.array([[0, 0, 0, 1], [1, 0, 0, 0], [1, 1, 1, 1], [1, 1, 1, 1], [0, 1, 1, 1]])
    assert_close(compile_network(network).marginals(likelihoods), np.eye(4)[[3, 0, 0, 1, 1]])


def test_a_row_of_zeros_is_no_evidence():
    compiled = compile_network(with_random_tables(grid_parents(2, 2), np.random.default_rng(0)))
    assert_close(compiled.marginals(np.zeros((4, 4))), compiled.marginals(np.ones((4, 4))))


@pytest.mark.parametrize("budget", [2_000_000, 1000])
def test_a_result_is_the_same_alone_in_a_class_and_among_threads(budget):
    rng = np.random.default_rng(0)
    compiled = compile_network(with_random_tables(grid_parents(5, 8), rng), budget=budget)
    class_ = np.array([random_likelihoods(rng, 40) for _ in range(203)])
    class_[5, 7, 1] = 1e-250
    together = compiled.marginals(class_)
    with ThreadPoolExecutor(4) as pool:
        assert_close(list(pool.map(compiled.marginals, class_[::-1])), together[::-1], 1e-13)
    assert compiled.marginals(class_[:0]).shape == (0, 40, 4)


def test_new_tables_give_what_a_new_compilation_does():
    rng = np.random.default_rng(0)
    first, second = (with_random_tables(grid_parents(5, 5), rng) for _ in range(2))
    likelihoods = random_likelihoods(rng, 25)
    reused = compile_network(first, budget=1000).with_tables(second.tables)
    assert (
        reused.marginals(likelihoods) == compile_network(second, budget=1000).marginals(likelihoods)
    ).all()


def test_wrong_shapes_and_values_are_refused():
    with pytest.raises(ValueError, match="shape"):
        Network(((), (0,)), (EVEN, EVEN))
    with pytest.raises(ValueError, match="other nodes"):
        Network(((0,),), (np.eye(4),))
    with pytest.raises(ValueError, match="probabilities"):
        compile_network(Network(((),), (EVEN * np.nan,)))
    with pytest.raises(ValueError, match="shape"):
        compile_network(Network(((),), (EVEN,))).marginals(np.ones((2, 4)))
