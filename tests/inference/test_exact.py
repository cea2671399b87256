import numpy as np
import pytest

from app.inference import compile_network
from tests.inference.networks import (
    enumerate_marginals,
    random_likelihoods,
    random_parents,
    with_random_tables,
)


@pytest.mark.parametrize("seed", range(60))
def test_random_networks_equal_enumeration(seed):
    rng = np.random.default_rng(seed)
    network = with_random_tables(random_parents(rng, 1 + seed % 9, most=4), rng)
    likelihoods = random_likelihoods(rng, len(network.parents))
    likelihoods[0] = np.eye(4)[seed % 4]
    compiled = compile_network(network)
    assert compiled.exact
    expected = enumerate_marginals(network, likelihoods)
    np.testing.assert_allclose(compiled.marginals(likelihoods), expected, rtol=0, atol=1e-12)
