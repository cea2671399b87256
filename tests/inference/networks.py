"""Networks to test and to time, and the enumeration that small ones are checked against."""

import networkx as nx
import numpy as np

from app.inference import Network
from tests.data import curriculum


def with_random_tables(parents, rng, *, concentration=1.0):
    tables = tuple(rng.dirichlet([concentration] * 4, size=4 ** len(before)) for before in parents)
    return Network(tuple(tuple(int(parent) for parent in before) for before in parents), tables)


def random_parents(rng, nodes, *, most=3, reach=None):
    """A random graph in a shuffled order. Parents lie at most `reach` places before their child."""
    names = rng.permutation(nodes)
    parents = [()] * nodes
    for place in range(nodes):
        earlier = names[max(0, place - (reach or nodes)) : place]
        parents[names[place]] = rng.choice(earlier, min(len(earlier), rng.integers(most + 1)), replace=False)
    return parents


def grid_parents(rows, columns):
    return [
        [node - step for step, inside in ((columns, node >= columns), (1, node % columns)) if inside]
        for node in range(rows * columns)
    ]


def reduced_curriculum(name):
    """A real curriculum without implied prerequisites and unconnected items."""
    graph = nx.transitive_reduction(
        nx.DiGraph((before, item) for item, befores in curriculum(name).items() for before in befores)
    )
    return {item: sorted(graph.predecessors(item)) for item in sorted(graph)}


def indexed(prerequisites):
    index = {item: place for place, item in enumerate(prerequisites)}
    return [[index[item] for item in before] for before in prerequisites.values()]


def random_likelihoods(rng, nodes, *, share=0.5):
    likelihoods = np.ones((nodes, 4))
    observed = rng.permutation(nodes)[: round(nodes * share)]
    likelihoods[observed] = rng.uniform(0.05, 1, (len(observed), 4))
    return likelihoods


def enumerate_marginals(network, likelihoods):
    """Builds the whole joint distribution and sums it."""
    nodes = list(range(len(network.parents)))
    joint = np.ones([4] * len(nodes))
    for node, family in enumerate(network.families):
        table = (network.tables[node] * likelihoods[node]).reshape([4] * len(family))
        joint = np.einsum(joint, nodes, table, list(family), nodes)
    return np.array([np.einsum(joint, nodes, [node]) for node in nodes]) / joint.sum()
