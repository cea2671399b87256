"""Compile time and memory, graphs that nothing was tuned on, and growth with size."""

import multiprocessing
import time
import tracemalloc

import numpy as np
import pyagrum as gum

from app.inference import compile_network
from app.learner.records import blank_records
from benchmarks.inference import measuring as m
from tests.data import curriculum
from tests.inference.networks import grid_parents, random_parents


def named(parents):
    return {f"{node:05}": [f"{parent:05}" for parent in before] for node, before in enumerate(parents)}


def made_up_courses(seed):
    rng = np.random.default_rng(seed)
    return {
        "chain, 1,000 deep": named([[], *([node] for node in range(999))]),
        "one item with 60 prerequisites": named([[]] * 60 + [range(60)]),
        "one item with 3,000 dependants": named([[]] + [[0]] * 3000),
        "grid, 5 by 40": named(grid_parents(40, 5)),
        "grid, 20 by 20": named(grid_parents(20, 20)),
        "5,000 items, near prerequisites": named(random_parents(rng, 5000, reach=8)),
        "5,000 items, any prerequisites": named(random_parents(rng, 5000)),
    }


def compile_costs(seed):
    """In a new process, where no course is in a cache yet."""
    courses = {name: curriculum(name) for name in m.NARROW + m.WIDE} | made_up_courses(seed)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_all_costs, [courses])


def _all_costs(courses):
    m.derived_model(named(grid_parents(4, 4)))  # Loads the kernels.
    return list(_costs(courses))


def _costs(courses):
    """Loading includes checking the course and deriving its tables. Memory is the compiler's alone."""
    for name, prerequisites in courses.items():
        start = time.process_time()
        model = m.derived_model(prerequisites)
        loading = time.process_time() - start
        tracemalloc.start()
        compiled = compile_network(model.network.network)
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        report = compiled.report()
        likelihoods, observed = m.class_likelihoods(
            np.random.default_rng(0), students=9, nodes=len(model.node_names), items=len(model.items)
        )
        yield (
            name,
            f"{len(model.items):,}",
            max(map(len, report.cliques)),
            f"{report.cells:,}",
            f"{len(report.cut_edges):,}",
            m.duration(loading),
            f"{kept / 1e6:.1f} / {peak / 1e6:.1f}",
            m.duration(m.our_update(compiled, likelihoods, observed)),
        )


def untuned_races(seed):
    rng = np.random.default_rng(seed)
    for name, parents in {
        "grid, 5 by 30": grid_parents(30, 5),
        "300 items, near prerequisites": random_parents(rng, 300, reach=12),
        "60 items, any prerequisites": random_parents(rng, 60),
        "grid, 15 by 15": grid_parents(15, 15),
        "400 items, any prerequisites": random_parents(rng, 400),
    }.items():
        compiled = m.derived_model(named(parents)).network
        likelihoods, observed = m.class_likelihoods(rng, students=9, nodes=len(compiled.network.parents))
        kinds = m.EXACT_ENGINES if compiled.exact else [gum.LoopyBeliefPropagation]
        theirs = m.pyagrum_update(compiled.network, likelihoods, observed, kinds)
        yield m.Race("One update", name, m.our_update(compiled, likelihoods, observed), *theirs)


def tenfold():
    """From records to mastery, as the server does it when no overlay is stored."""
    rng = np.random.default_rng(0)
    base = None
    for items, students, answers in ((500, 30, 200), (5000, 30, 200), (500, 300, 200), (500, 30, 2000)):
        model = m.derived_model(named(random_parents(rng, items, reach=8)))
        records = blank_records(students * answers).reshape(students, answers)
        records["item"], records["score"] = (
            rng.integers(items, size=records.shape),
            rng.integers(2, size=records.shape),
        )
        records["at"] = np.arange(answers)
        taken = m.seconds(
            lambda model=model, all_=records: model.mastery([model.overlay(each) for each in all_])
        )
        base = base or taken
        yield f"{items:,}", students, f"{answers:,}", m.duration(taken), f"{taken / base:.1f}"
