"""Propagation for one student after another: likelihoods in, marginals out.

Where edges were cut, a node has several copies. Each round runs the exact steps and then gives every
copy, as its likelihood, what all the other copies heard from the tree (edge-deletion belief
propagation; Choi and Darwiche 2006).

`reference.py` has the exact case in plain NumPy.
"""

import math
from typing import Any

import numpy as np

from app.inference import vectors as v
from app.inference.contraction import SMALLEST, address, run_steps, run_steps_in_logs
from app.inference.jit import bare_helper, bare_kernel
from app.inference.network import Floats

# A variable's node, with the places of its likelihood and of the message that comes back.
PORT = np.dtype([("node", "i8"), ("likelihood", "i8"), ("message", "i8")])
# A connected part: its ranges of ports (those of split nodes first) and of steps.
PART = np.dtype(
    [(name, "i8") for name in ("split", "whole", "ports_end", "opening", "repeated", "closing", "steps_end")]
)

TOLERANCE = 1e-4
MAX_ROUNDS = 40
# Rounds that have not settled by now are probably swinging, so later ones move only half way.
_UNDAMPED_ROUNDS = 10
# No copy of a node may rule a state out, or two copies could leave it with none.
_FLOOR = 1e-30

Vector = Any


@bare_helper
def _normalised(vector: Vector) -> Vector:
    return v.divide(vector, v.lane_sums(vector, vector, vector, vector))


@bare_helper
def _is_positive(vector: Vector) -> bool:
    return bool(v.any_below(v.spread(0.0), vector))


@bare_helper
def _logs(place: int, vector_address: int) -> None:
    for state in range(4):
        v.store(place, state, math.log(v.read(vector_address, state)))


@bare_helper
def _unlog(place: int) -> None:
    peak = max(v.read(place, 0), v.read(place, 1), v.read(place, 2), v.read(place, 3))
    for state in range(4):
        v.store(place, state, math.exp(v.read(place, state) - peak) if peak > -math.inf else 0.0)


@bare_helper
def _run(steps: np.ndarray, offsets: np.ndarray, scratch: int, tables: int, in_logs: bool) -> bool:
    if in_logs:
        run_steps_in_logs(steps, offsets, scratch, tables)
        return True
    return run_steps(steps, offsets, scratch, tables)


@bare_helper
def _enter(ports: np.ndarray, given: int, scratch: int, in_logs: bool) -> bool:
    """Writes the likelihoods of nodes that are whole. False if one is too extreme to multiply."""
    low = v.spread(1.0)
    for port in ports:
        place = scratch + 8 * port.likelihood
        likelihood = _likelihood(given, port.node)
        v.store(place, 0, likelihood)
        low = v.smaller_unless_zero(likelihood, low)
        if in_logs:
            _logs(place, place)
    return in_logs or not v.any_below(low, v.spread(SMALLEST))


@bare_helper
def _likelihood(given: int, node: int) -> Vector:
    """Normalised. One that rules out every state says nothing."""
    likelihood = v.larger(v.load(given, 4 * node), v.spread(0.0))
    # The sum of four such numbers could overflow.
    if v.any_below(v.spread(1e300), likelihood):
        likelihood = v.multiply(likelihood, v.spread(0.25))
    return _normalised(likelihood) if _is_positive(likelihood) else v.spread(0.25)


@bare_helper
def _read(ports: np.ndarray, marginals: int, scratch: int, tables: int, in_logs: bool) -> bool:
    """Writes the marginals of nodes that are whole. False if the evidence is impossible."""
    for port in ports:
        likelihood = v.load(scratch, port.likelihood)
        message = v.load(address(port.message, scratch, tables), 0)
        if in_logs:
            v.store(marginals, 4 * port.node, v.add(likelihood, message))
            _unlog(marginals + 32 * port.node)
            belief = v.load(marginals, 4 * port.node)
        else:
            belief = v.multiply(likelihood, message)
        if not _is_positive(belief):
            return False
        v.store(marginals, 4 * port.node, _normalised(belief))
    return True


@bare_helper
def _listen(ports: np.ndarray, heard: int, scratch: int, tables: int, in_logs: bool, damped: bool) -> int:
    """Notes what each copy heard in this round: -1 if the evidence is impossible, 0 if nothing new."""
    moved = 0
    for i, port in enumerate(ports):
        before = v.load(heard, 4 * i)
        v.store(heard, 4 * i, v.load(address(port.message, scratch, tables), 0))
        if in_logs:
            _unlog(heard + 32 * i)
        if not _is_positive(v.load(heard, 4 * i)):
            return -1
        now = v.larger(_normalised(v.load(heard, 4 * i)), v.spread(_FLOOR))
        slack = v.spread(TOLERANCE)
        if v.any_below(v.add(before, slack), now) or v.any_below(v.add(now, slack), before):
            moved = 1
        v.store(heard, 4 * i, v.multiply(v.add(before, now), v.spread(0.5)) if damped else now)
    return moved


@bare_helper
def _tell(ports: np.ndarray, heard: int, given: int, marginals: int, scratch: int, in_logs: bool) -> None:
    """Writes the marginal of each split node, and gives each copy what the others heard."""
    first = 0
    while first < len(ports):
        node = ports[first].node
        last, product = first, v.spread(1.0)
        while last < len(ports) and ports[last].node == node:
            product = v.larger(_normalised(v.multiply(product, v.load(heard, 4 * last))), v.spread(1e-270))
            last += 1
        belief = _normalised(v.multiply(product, _likelihood(given, node)))
        v.store(marginals, 4 * node, belief)
        for i in range(first, last):
            place = scratch + 8 * ports[i].likelihood
            v.store(place, 0, v.larger(_normalised(v.divide(belief, v.load(heard, 4 * i))), v.spread(_FLOOR)))
            if in_logs:
                _logs(place, place)
        first = last


@bare_kernel
def propagate(
    parts: np.ndarray,
    ports: np.ndarray,
    steps: np.ndarray,
    offsets: np.ndarray,
    table_cells: Floats,
    in_logs: bool,
    first_heard: Floats,
    memory: Floats,
    likelihoods: Floats,
    results: Floats,
    pending: np.ndarray,
) -> int:
    """Fills in `results` for each pending (student, part), and returns how many are still pending.

    A part stays pending if its evidence is impossible or, unless `in_logs`, too extreme for doubles.
    `memory` starts with what each port heard last, and the rest is scratch.
    """
    tables = v.address_of(table_cells)
    all_heard = v.address_of(memory)
    scratch = (all_heard + 32 * len(ports) + 63) // 64 * 64
    unsolved = 0
    for student in range(len(likelihoods)):
        given = v.address_of(likelihoods[student])
        marginals = v.address_of(results[student])
        for index, part in enumerate(parts):
            if not pending[student, index]:
                continue
            split, whole = ports[part.split : part.whole], ports[part.whole : part.ports_end]
            solved = _enter(whole, given, scratch, in_logs)
            solved = solved and _run(steps[part.opening : part.repeated], offsets, scratch, tables, in_logs)
            if solved and len(split):
                heard = all_heard + 32 * part.split
                for i in range(4 * part.split, 4 * part.whole):
                    memory[i] = first_heard[i]
                moved = 1
                for finished in range(MAX_ROUNDS):
                    _tell(split, heard, given, marginals, scratch, in_logs)
                    moved = -1
                    if _run(steps[part.repeated : part.closing], offsets, scratch, tables, in_logs):
                        moved = _listen(split, heard, scratch, tables, in_logs, finished >= _UNDAMPED_ROUNDS)
                    if moved < 1:
                        break
                solved = moved >= 0
            solved = solved and _run(steps[part.closing : part.steps_end], offsets, scratch, tables, in_logs)
            solved = solved and _read(whole, marginals, scratch, tables, in_logs)
            if solved:
                _tell(split, all_heard + 32 * part.split, given, marginals, scratch, in_logs)
            pending[student, index] = not solved
            unsolved += not solved
    return unsolved
