"""Races on the compiled network of a student model, which is the object that the server calls."""

import multiprocessing
import time

import numpy as np
import pyagrum as gum

from app.inference import compile_network
from app.learner.model import build_model
from benchmarks.inference import measuring as m
from tests.inference.networks import random_likelihoods
from tests.inference.peers import pgmpy_marginals, pyagrum_marginals, to_pgmpy

UPDATE, CLASS, LOOPY = "One update", "1,000 students", "One update, wide course"
PGMPY_SECONDS = 30


def races(*, sample):
    rng = np.random.default_rng(0)
    for name in m.NARROW:
        compiled = build_model(m.expert_items(name, rng), {}).network
        network = compiled.network
        likelihoods, observed = m.class_likelihoods(rng, students=1000, nodes=len(network.parents))
        ours = m.our_update(compiled, likelihoods, observed)
        target = 40 if name == "common-core-6-8" else 15
        yield m.Race(UPDATE, name, ours, *m.pyagrum_update(network, likelihoods, observed), target)
        ours = m.seconds(lambda compiled=compiled, all_=likelihoods: compiled.marginals(all_))
        yield m.Race(CLASS, name, ours, *m.pyagrum_class(network, likelihoods, observed, sample=sample))
    for name in m.WIDE:
        model = m.published_model(name)
        network = model.network.network
        likelihoods, observed = m.class_likelihoods(
            rng, students=9, nodes=len(network.parents), items=len(model.items)
        )
        ours = m.our_update(model.network, likelihoods, observed)
        theirs = m.pyagrum_update(network, likelihoods, observed, [gum.LoopyBeliefPropagation])
        yield m.Race(LOOPY, name, ours, *theirs, 25)


def errors(*, students=20):
    """Against our own exact result under a far larger budget, which pyAgrum confirms for one student."""
    rng = np.random.default_rng(1)
    name = "common-core-k5"
    for tables, model in (
        ("derived", m.published_model(name)),
        ("random", build_model(m.expert_items(name, rng), {})),
    ):
        network = model.network.network
        likelihoods = np.array([random_likelihoods(rng, len(network.parents)) for _ in range(students)])
        likelihoods[:, len(model.items) :] = 1
        exact = compile_network(network, budget=2**28)
        assert exact.exact
        truth = exact.marginals(likelihoods)
        loopy = [pyagrum_marginals(network, each, gum.LoopyBeliefPropagation) for each in likelihoods]
        ours = np.abs(model.network.marginals(likelihoods) - truth).max()
        yield tables, "yes" if model.exact else "no", f"{ours:.2g}", f"{np.abs(loopy - truth).max():.2g}"


def pgmpy_times():
    for name in m.NARROW:
        for engine in ("VariableElimination", "BeliefPropagation"):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                try:
                    ours, theirs = pool.apply_async(_time_pgmpy, (name, engine)).get(PGMPY_SECONDS)
                    yield name, engine, m.duration(theirs), f"{theirs / ours:,.0f}x"
                except multiprocessing.TimeoutError:
                    yield name, engine, f"over {PGMPY_SECONDS} s", ""
                except (MemoryError, ValueError) as error:
                    yield name, engine, f"fails: {type(error).__name__}", ""


def _time_pgmpy(name, engine):
    import resource

    from pgmpy.inference import BeliefPropagation

    rng = np.random.default_rng(0)
    compiled = build_model(m.expert_items(name, rng), {}).network
    nodes = len(compiled.network.parents)
    likelihoods, observed = m.class_likelihoods(rng, students=9, nodes=nodes)
    model, evidence = to_pgmpy(compiled.network, likelihoods[0])
    ours = m.our_update(compiled, likelihoods, observed)
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    if engine == "VariableElimination":
        start = time.process_time()
        pgmpy_marginals(model, evidence, range(nodes))
    else:
        # Calibrating alone, without evidence or reading, is the least that an update could cost.
        tree = BeliefPropagation(to_pgmpy(compiled.network, np.ones((nodes, 4)))[0])
        start = time.process_time()
        tree.calibrate()
    return ours, time.process_time() - start
