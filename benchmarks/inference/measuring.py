"""What the parts of the benchmark share: the courses, the clocks and the peer."""

import math
import multiprocessing
import sys
import time
from itertools import cycle
from statistics import median
from typing import NamedTuple

import numpy as np
import pyagrum as gum

from app.learner.course import Item
from app.learner.model import build_model
from tests.data import curriculum
from tests.inference.networks import reduced_curriculum
from tests.inference.peers import pyagrum_engine, to_pyagrum

NARROW = ("metacademy-linear-algebra", "common-core-6-8", "alcpl-precalculus", "junyi-hiercdf")
WIDE = ("common-core-k5", "common-core", "metacademy")
EXACT_ENGINES = (gum.LazyPropagation, gum.ShaferShenoyInference)
_SECONDS_FOR_A_CALL = 2


class Race(NamedTuple):
    work: str
    course: str
    ours: float
    theirs: float
    engine: str
    target: float | None = None

    @property
    def ratio(self):
        return self.theirs / self.ours


def expert_items(name, rng):
    """Without implied prerequisites and unconnected items, and with random tables."""
    return [
        Item(item, tuple(before), tuple(map(tuple, rng.dirichlet([1] * 4, 4 ** len(before)).tolist())))
        for item, before in reduced_curriculum(name).items()
    ]


def derived_model(prerequisites):
    return build_model([Item(item, tuple(before)) for item, before in prerequisites.items()], {})


def published_model(name):
    """The course as a teacher would load it, with derived tables."""
    return derived_model(curriculum(name))


def class_likelihoods(rng, *, students, nodes, items=None):
    """Likelihoods on the same half of the items, which spares pyAgrum from building its tree again."""
    likelihoods = np.ones((students, nodes, 4))
    observed = rng.permutation(items or nodes)[: (items or nodes) // 2]
    likelihoods[:, observed] = rng.uniform(0.05, 1, (students, len(observed), 4))
    return likelihoods, observed.tolist()


def seconds(work, *, budget=0.3, least=5, peer=False):
    """The median time of a call. A peer gets its CPU time if that is less, so load never hurts it."""
    work()
    times = []
    deadline = time.perf_counter() + budget
    while len(times) < least or time.perf_counter() < deadline:
        cpu, start = time.process_time(), time.perf_counter()
        work()
        wall = time.perf_counter() - start
        times.append(min(wall, time.process_time() - cpu) if peer else wall)
    return median(times)


def our_update(compiled, likelihoods, observed):
    """Changes one likelihood, and reads every marginal."""
    current, changes = likelihoods[0].copy(), _changes(likelihoods, observed)

    def update():
        node, current[node] = next(changes)
        compiled.marginals(current)

    return seconds(update)


def pyagrum_update(network, likelihoods, observed, kinds=EXACT_ENGINES):
    changes = ((node, row.tolist()) for node, row in _changes(likelihoods, observed))
    return _fastest(network, likelihoods[0], kinds, lambda: [next(changes)], least=5)


def pyagrum_class(network, likelihoods, observed, *, sample):
    """The time for all the students, from the median of a sample of them."""
    students = cycle(
        [[(node, each[node].tolist()) for node in observed] for each in likelihoods[: sample + 1]]
    )
    each, engine = _fastest(network, likelihoods[0], EXACT_ENGINES, lambda: next(students), least=sample)
    return each * len(likelihoods), engine


def _changes(likelihoods, observed):
    return zip(cycle(observed), cycle(likelihoods[1:, observed].reshape(-1, 4)[1:]))


def _fastest(network, first, kinds, changes, *, least):
    """Each engine runs in a process of its own, since on some networks one crashes or stalls."""
    context, timings = multiprocessing.get_context("fork"), []
    for kind in kinds:
        for threads in (1, 2) if kind in EXACT_ENGINES else (1,):
            name = kind.__name__.removesuffix("Inference") + (", 2 threads" if threads > 1 else "")
            taken = context.Value("d", math.inf)
            child = context.Process(target=_time, args=(network, first, kind, threads, changes, least, taken))
            child.start()
            child.join(_SECONDS_FOR_A_CALL * least)
            if child.exitcode != 0:
                child.kill()
                print(f"pyAgrum's {name} crashed or stalled on {len(first)} nodes.", file=sys.stderr)
            timings.append((taken.value, name))
    return min(timings)


def _time(network, first, kind, threads, changes, least, taken):
    """The engine is kept between calls, so it may reuse what it can. Posteriors are not even copied out."""
    theirs = to_pyagrum(network)
    engine = pyagrum_engine(theirs, first, kind)
    if threads > 1:
        engine.setNumberOfThreads(threads)

    def work():
        for node, row in changes():
            engine.chgEvidence(node, row)
        engine.makeInference()
        for node in range(len(first)):
            engine.posterior(node)

    taken.value = seconds(work, least=least, budget=0.15, peer=True)


def duration(value):
    unit, scale = ("s", 1) if value >= 1 else ("ms", 1e3) if value >= 1e-3 else ("µs", 1e6)
    return f"{value * scale:.3g} {unit}"


def print_table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
