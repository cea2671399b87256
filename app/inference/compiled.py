"""A network compiled once, to be propagated for any number of students."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from app.inference.contraction import SMALLEST
from app.inference.kernel import propagate
from app.inference.network import STATE_COUNT, Floats, Network
from app.inference.program import Program, build_program
from app.inference.tree import JunctionTree, Report, describe, join_cliques, triangulate

DEFAULT_BUDGET = 2_000_000
"""Clique cells up to which inference is exact."""

# Stands in for the logarithm of a table's zero under impossible evidence. It is so low that the result
# is the limit in which as few zeros as possible are overruled.
_LOG_OF_ZERO = -2000.0
# Below this many cells of work, starting a thread costs more than it saves.
_CELLS_PER_THREAD = 2_000_000
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class CompiledNetwork:
    """Immutable, so any number of threads may share one."""

    def __init__(self, network: Network, trees: Sequence[JunctionTree], program: Program) -> None:
        self.network = network
        self.exact = not any(tree.elimination.clones for tree in trees)
        self._trees = trees
        self._program = program
        self._tables = program.arrange(network.tables)
        if not np.all((self._tables >= 0) & (self._tables <= 1 + 1e-3)):
            raise ValueError("tables must hold probabilities")
        self._needs_logs = bool(np.any((self._tables > 0) & (self._tables < SMALLEST)))
        self._first_heard = np.full(STATE_COUNT * len(program.ports), 1 / STATE_COUNT)
        if not self.exact:
            # Every student's rounds start from where they settle without evidence.
            nothing = np.ones((1, len(network.parents), STATE_COUNT))
            self._first_heard = self._solve(nothing, np.empty_like(nothing))[: len(self._first_heard)].copy()

    def marginals(self, likelihoods: ArrayLike) -> Floats:
        """P(node | evidence), from likelihoods of shape (nodes, 4) or (students, nodes, 4).

        A row of ones is no evidence, and so is a row of zeros. Evidence that the tables rule out
        overrules as few of their zeros as it can. A student's result depends on nothing but that
        student's likelihoods.
        """
        given = np.ascontiguousarray(likelihoods, dtype=np.float64)
        shape = (len(self.network.parents), STATE_COUNT)
        if given.shape[-2:] != shape or given.ndim > 3:
            raise ValueError(f"likelihoods have shape {given.shape}, but each student needs {shape}")
        results = np.empty(given.shape)
        if given.ndim == 2:
            self._solve(given[None], results[None])
        elif (threads := min(_CORES, len(given), len(given) * self._cells // _CELLS_PER_THREAD)) < 2:
            self._solve(given, results)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(self._solve, np.array_split(given, threads), np.array_split(results, threads)))
        return results

    def with_tables(self, tables: Sequence[Floats]) -> "CompiledNetwork":
        """The same structure with other tables, without triangulating again."""
        return CompiledNetwork(Network(self.network.parents, tuple(tables)), self._trees, self._program)

    def report(self) -> Report:
        return describe(self.network, self._trees)

    @cached_property
    def _cells(self) -> int:
        return sum(tree.cells for tree in self._trees)

    def _arithmetics(self) -> Iterator[tuple[Floats, bool]]:
        """The tables, and whether they are logarithms: the fast way first, and the surest last."""
        if not self._needs_logs:
            yield self._tables, False
        with np.errstate(divide="ignore"):
            logs = np.log(self._tables)
        yield logs, True
        yield np.maximum(logs, _LOG_OF_ZERO), True

    def _solve(self, likelihoods: Floats, results: Floats) -> Floats:
        """Each arithmetic takes what the one before has left. Returns the kernel's memory."""
        program = self._program
        memory = np.empty(len(self._first_heard) + program.scratch_cells + 8)
        pending = np.ones((len(likelihoods), len(program.parts)), np.bool_)
        for tables, in_logs in self._arithmetics():
            if not propagate(
                program.parts, program.ports, program.steps, program.offsets, tables, in_logs,
                self._first_heard, memory, likelihoods, results, pending,
            ):  # fmt: skip
                return memory
        raise ValueError("likelihoods must be finite")


def compile_network(network: Network, *, budget: int = DEFAULT_BUDGET) -> CompiledNetwork:
    """Exact if the junction tree has at most `budget` cells; otherwise edges are cut until it fits.

    The tree is sized from the graph alone, before any table is allocated, and depends on nothing else.
    """
    plans = triangulate(network, budget=budget)
    return CompiledNetwork(network, [join_cliques(plan.elimination) for plan in plans], build_program(plans))
