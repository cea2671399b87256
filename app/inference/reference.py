"""Hugin propagation in plain NumPy. Read this first: `kernel.py` gives the same numbers, only faster.

It is exact inference on the same junction tree, with no care for underflow or impossible evidence.
The service never runs it; the tests hold the kernel to it.
"""

from collections.abc import Sequence
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from app.inference.network import STATE_COUNT, Floats, Network
from app.inference.tree import Report


class Potential(NamedTuple):
    """A table with one axis for each of its nodes."""

    nodes: Sequence[int]
    table: Floats

    def times(self, other: "Potential") -> "Potential":
        """The product with a potential on some of these nodes."""
        product = f"{self._axes(self.nodes)},{self._axes(other.nodes)}->{self._axes(self.nodes)}"
        return Potential(self.nodes, np.einsum(product, self.table, other.table))

    def marginal(self, nodes: Sequence[int]) -> Floats:
        """The sum over all other nodes."""
        return np.asarray(np.einsum(f"{self._axes(self.nodes)}->{self._axes(nodes)}", self.table))

    def _axes(self, nodes: Sequence[int]) -> str:
        return "".join(ascii_letters[self.nodes.index(node)] for node in nodes)


def marginals(network: Network, tree: Report, likelihoods: Floats) -> Floats:
    """P(node | evidence), of shape (nodes, 4), from likelihoods of that shape."""
    cliques = [Potential(nodes, np.ones([STATE_COUNT] * len(nodes))) for nodes in tree.cliques]
    homes = [
        next(c for c, nodes in enumerate(tree.cliques) if set(f) <= set(nodes)) for f in network.families
    ]

    # P(node | parents) and the node's likelihood go into one clique that holds its family.
    for node, (family, home) in enumerate(zip(network.families, homes, strict=True)):
        table = (network.tables[node] * likelihoods[node]).reshape([STATE_COUNT] * len(family))
        cliques[home] = cliques[home].times(Potential(family, table))

    # Separators are listed from the leaves to the root: one pass collects, and its reverse distributes.
    collect = [(separator, *separator.cliques) for separator in tree.separators]
    distribute = [(separator, target, source) for separator, source, target in reversed(collect)]
    passed = {separator: np.ones(()) for separator in tree.separators}
    for separator, source, target in collect + distribute:
        message = cliques[source].marginal(separator.nodes)
        ratio = np.divide(message, passed[separator], out=np.zeros_like(message), where=message > 0)
        cliques[target] = cliques[target].times(Potential(separator.nodes, ratio))
        passed[separator] = message

    # Each clique now holds P(its nodes, evidence).
    joint = np.array([cliques[home].marginal([node]) for node, home in enumerate(homes)])
    return np.asarray(joint / joint.sum(axis=1, keepdims=True))
