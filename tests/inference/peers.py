"""The same network in pyAgrum and in pgmpy."""

import numpy as np
import pyagrum as gum


def to_pyagrum(network):
    theirs = gum.BayesNet()
    for node in range(len(network.parents)):
        theirs.add(f"n{node}", 4)
    for node, parents in enumerate(network.parents):
        # A table's first axis changes fastest in pyAgrum.
        for parent in reversed(parents):
            theirs.addArc(parent, node)
        theirs.cpt(node).fillWith(network.tables[node].ravel().tolist())
    return theirs


def pyagrum_engine(theirs, likelihoods, kind=gum.LazyPropagation):
    engine = kind(theirs)
    if hasattr(engine, "setNumberOfThreads"):
        engine.setNumberOfThreads(1)
    for node in np.flatnonzero((likelihoods != 1).any(axis=1)).tolist():
        engine.addEvidence(node, likelihoods[node].tolist())
    return engine


def pyagrum_marginals(network, likelihoods, kind=gum.LazyPropagation):
    theirs = to_pyagrum(network)
    engine = pyagrum_engine(theirs, likelihoods, kind)
    engine.makeInference()
    return np.array([engine.posterior(node).tolist() for node in range(len(likelihoods))])


def to_pgmpy(network, likelihoods):
    """Each likelihood is a child `seen<node>`, to be observed in state 0."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    for node, parents in enumerate(network.parents):
        names = [f"n{parent}" for parent in parents]
        model.add_node(f"n{node}")
        model.add_edges_from([(name, f"n{node}") for name in names])
        model.add_cpds(TabularCPD(f"n{node}", 4, network.tables[node].T, names, [4] * len(names)))
    evidence = {}
    for node in np.flatnonzero((likelihoods != 1).any(axis=1)):
        model.add_edge(f"n{node}", f"seen{node}")
        model.add_cpds(
            TabularCPD(f"seen{node}", 2, [likelihoods[node], 1 - likelihoods[node]], [f"n{node}"], [4])
        )
        evidence[f"seen{node}"] = 0
    return model, evidence


def pgmpy_marginals(model, evidence, nodes):
    from pgmpy.inference import VariableElimination

    engine = VariableElimination(model)
    return np.array([engine.query([f"n{node}"], evidence, show_progress=False).values for node in nodes])
