import numpy as np
import pytest

from app.inference import compile_network, reference
from tests.inference.networks import (
    enumerate_marginals,
    random_likelihoods,
    random_parents,
    with_random_tables,
)


@pytest.mark.parametrize("size", range(1, 60))
def test_the_kernel_equals_the_numpy_version(size):
    rng = np.random.default_rng(size)
    network = with_random_tables(random_parents(rng, size, reach=6), rng)
    likelihoods = random_likelihoods(rng, size)
    likelihoods[0] = np.eye(4)[size % 4]
    compiled = compile_network(network)
    plain = reference.marginals(network, compiled.report(), likelihoods)
    np.testing.assert_allclose(compiled.marginals(likelihoods), plain, rtol=0, atol=1e-12)
    if size < 8:
        np.testing.assert_allclose(plain, enumerate_marginals(network, likelihoods), rtol=0, atol=1e-12)
