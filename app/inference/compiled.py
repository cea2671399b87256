"""A network compiled once, to be propagated for any number of students."""

import os
from collections.abc import Sequence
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

    @cached_property
    def _log_tables(self) -> tuple[Floats, Floats]:
        """As they are, and with their zeros floored."""
        with np.errstate(divide="ignore"):
            logs = np.log(self._tables)
        return logs, np.maximum(logs, _LOG_OF_ZERO)

    def _solve(self, likelihoods: Floats, results: Floats) -> Floats:
        """Tries the fast arithmetic, then the careful kinds for what is left. Returns the kernel's memory."""
        program = self._program
        code = (program.parts, program.ports, program.steps, program.offsets)
        memory = np.empty(len(self._first_heard) + program.scratch_cells + 8)
        pending = np.ones((len(likelihoods), len(program.parts)), np.bool_)
        work = (self._first_heard, memory, likelihoods, results, pending)
        if self._needs_logs or propagate(*code, self._tables, False, *work):
            for tables in self._log_tables:
                if not propagate(*code, tables, True, *work):
                    break
            else:
                raise ValueError("likelihoods must be finite")
        return memory


def compile_network(network: Network, *, budget: int = DEFAULT_BUDGET) -> CompiledNetwork:
    """Exact if the junction tree has at most `budget` cells; otherwise edges are cut until it fits.

    The tree is sized from the graph alone, before any table is allocated, and depends on nothing else.
    """
    plans = triangulate(network, budget=budget)
    return CompiledNetwork(network, [join_cliques(plan.elimination) for plan in plans], build_program(plans))
