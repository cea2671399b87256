from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from app.inference import compile_network
from tests.inference.networks import random_parents, with_random_tables


@pytest.mark.parametrize("seed", range(15))
def test_the_report_describes_a_junction_tree(seed):
    rng = np.random.default_rng(seed)
    network = with_random_tables(random_parents(rng, 30, reach=10), rng)
    report = compile_network(network).report()

    arrows = nx.DiGraph(dict(enumerate(network.parents))).reverse()
    graph = arrows.to_undirected()
    graph.add_edges_from(report.moral_edges)
    assert nx.utils.edges_equal(graph.edges, nx.moral_graph(arrows).edges)
    graph.add_edges_from(report.fill_in_edges)
    assert nx.is_chordal(graph)
    cliques = [set(clique) for clique in report.cliques]
    assert sorted(report.cliques) == sorted(tuple(sorted(clique)) for clique in nx.find_cliques(graph))
    assert report.cells == sum(4 ** len(clique) for clique in cliques)

    tree = nx.empty_graph(len(cliques))
    for separator in report.separators:
        one, other = separator.cliques
        assert set(separator.nodes) == cliques[one] & cliques[other]
        tree.add_edge(one, other)
    assert nx.is_forest(tree)
    for node in graph:
        assert nx.is_connected(tree.subgraph(place for place, clique in enumerate(cliques) if node in clique))
    overlaps = nx.Graph((a, b, {"weight": len(cliques[a] & cliques[b])}) for a, b in combinations(tree, 2))
    largest = nx.maximum_spanning_tree(overlaps).size("weight")
    assert sum(len(separator.nodes) for separator in report.separators) == largest
