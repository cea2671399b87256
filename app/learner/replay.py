"""What the network said of each item a student touched, as things stood just before the sitting."""

import numpy as np
from numpy.typing import NDArray

from app.inference import CompiledNetwork
from app.inference.jit import kernel
from app.learner.beliefs import node_likelihood, support
from app.learner.conditional_tables import Floats
from app.learner.parameters import Rows
from app.learner.vectors import load, store

# Sittings are propagated in batches of about this many nodes, to bound memory.
_BATCH_NODES = 250_000


def touch_supports(
    touches: Rows,
    *,
    network: CompiledNetwork,
    items: Rows,
    linked: NDArray[np.bool_],
    reuse: bool,
    stride: int,
) -> Floats:
    """(touches, 4): `beliefs.support` at each of one student's touches.

    With `reuse`, a run of answers on one item shares one propagation. That is exact on an exact network,
    because what the other items say of an item does not depend on its own evidence. With a `stride`
    above 1, only one propagation in so many is made, and the sittings between use the last one.
    """
    supports = np.ones((len(touches), 4))
    chosen = np.flatnonzero(linked[touches["item"]])
    if not len(chosen):
        return supports
    touches = touches.take(chosen)
    points = propagation_points(touches, reuse=reuse) // stride
    found = np.ones((len(touches), 4))
    nodes = len(network.network.parents)
    current = np.ones((nodes, 4))
    batch = max(1, _BATCH_NODES // nodes)
    for first in range(0, points[-1] + 1, batch):
        part = slice(*np.searchsorted(points, [first, first + batch]))
        rows = points[part] - first
        likelihoods = np.empty((rows[-1] + 1, nodes, 4))
        _snapshot(touches[part], rows, items, current, likelihoods)
        _read(touches[part], rows, items, likelihoods, network.marginals(likelihoods), found[part])
    supports[chosen] = found
    return supports


def propagation_points(touches: Rows, *, reuse: bool) -> NDArray[np.int64]:
    """For each touch, the number of the propagation that serves it."""
    fresh = np.diff(touches["sitting"], prepend=-1) != 0
    if reuse:
        firsts = np.flatnonzero(fresh)
        item = touches["item"][firsts]
        alone = np.add.reduceat(touches["opens"], firsts, dtype=np.int64) == 1
        # A zero in the item's own likelihood, as after a rating, hides what the others say of that state.
        soft = touches["scored_before"][firsts] | (touches["evidence"][firsts] == 0)
        fresh[firsts[1:]] = ~((item[1:] == item[:-1]) & alone[1:] & alone[:-1] & soft[:-1])
    return np.cumsum(fresh, dtype=np.int64) - 1


@kernel
def _snapshot(
    touches: Rows, rows: NDArray[np.int64], items: Rows, current: Floats, likelihoods: Floats
) -> None:
    for index in range(len(touches)):
        touch = touches[index]
        if index == 0 or rows[index] != rows[index - 1]:
            for node in range(len(current)):
                for state in range(4):
                    likelihoods[rows[index], node, state] = current[node, state]
        prior = load(items[touch["item"]]["prior"])
        store(current[touch["item"]], node_likelihood(load(touch["after"]), prior, touch["scored_after"]))


@kernel
def _read(
    touches: Rows,
    rows: NDArray[np.int64],
    items: Rows,
    likelihoods: Floats,
    marginals: Floats,
    supports: Floats,
) -> None:
    for index in range(len(touches)):
        row, item = rows[index], touches[index]["item"]
        marginal, likelihood = load(marginals[row, item]), load(likelihoods[row, item])
        factor = support(marginal, likelihood, load(items[item]["prior"]), touches[index]["scored_before"])
        store(supports[index], factor)
