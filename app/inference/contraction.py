"""Runs steps: each multiplies two tables and sums the product onto a third.

A step works on blocks of 4 rows by 4 lanes, held in registers while its terms are added up. Tables are
only ever known up to a factor, since marginals are normalised at the end.
"""

import math
from enum import IntEnum
from typing import Any

import numpy as np

from app.inference import vectors as v
from app.inference.jit import bare_helper, inlined

STEP = np.dtype(
    [
        # Places in scratch memory. An operand that is one of the network's tables has ~place instead.
        ("result", "i4"),
        ("left", "i4"),
        ("right", "i4"),
        ("cells", "i4"),
        ("left_row", "i4"),
        ("right_row", "i4"),
        # offsets[blocks:terms] are where each block starts in the operands, and offsets[terms:end] are
        # where each of its terms lies from there.
        ("blocks", "u4"),
        ("terms", "u4"),
        ("end", "u4"),
        ("right_has_lanes", "i2"),
        ("finish", "i2"),
    ]
)


class Finish(IntEnum):
    """What becomes of a block."""

    KEEP = 0
    ADD_ROWS = 1
    ADD_LANES = 2


# While every cell but the zeros lies between these, no product can underflow or overflow.
SMALLEST = 1e-140
LARGEST = 1e140

_SHARED, _ONE, _FOUR = np.intp(0), np.uintp(1), np.uintp(4)


@bare_helper
def address(place: int, scratch: int, tables: int) -> int:
    return scratch + 8 * place if place >= 0 else tables + 8 * ~place


@bare_helper
def run_steps(steps: np.ndarray, offsets: np.ndarray, scratch: int, tables: int) -> bool:
    """False if some table came to span more orders of magnitude than doubles can multiply."""
    for step in steps:
        result = address(step.result, scratch, tables)
        left = address(step.left, scratch, tables)
        right = address(step.right, scratch, tables)
        work = (step, offsets, result, left, right)
        left_row, right_row, lanes = (
            np.intp(step.left_row),
            np.intp(step.right_row),
            step.right_has_lanes != 0,
        )
        terms = np.uintp(step.end - step.terms)
        # The commonest kinds of step get their own copy of the loops, in which constants let the
        # compiler unroll the terms, and load just once an operand that all four rows share.
        if step.finish == Finish.KEEP and not lanes and terms == _FOUR:
            if left_row == _SHARED:
                drifted = _run_step(work, _SHARED, right_row, False, _FOUR)
            elif right_row == _SHARED:
                drifted = _run_step(work, left_row, _SHARED, False, _FOUR)
            else:
                drifted = _run_step(work, left_row, right_row, False, _FOUR)
        elif terms == _ONE:
            drifted = _run_step(work, left_row, right_row, lanes, _ONE)
        elif left_row == _SHARED:
            drifted = _run_step(work, _SHARED, right_row, lanes, terms)
        elif right_row == _SHARED:
            drifted = _run_step(work, left_row, _SHARED, lanes, terms)
        else:
            drifted = _run_step(work, left_row, right_row, lanes, terms)
        if drifted and not rescale(result, step.cells):
            return False
    return True


@inlined
def _run_step(
    work: tuple[Any, ...], left_row: np.intp, right_row: np.intp, lanes: bool, terms: np.uintp
) -> bool:
    """Whether the result has drifted out of the safe range."""
    step, offsets, result, left, right = work
    finish = step.finish
    first = np.uintp(step.terms)
    low = high = v.spread(1.0)
    cell = 0
    for block in range(np.uintp(step.blocks), first):
        row0 = row1 = row2 = row3 = v.spread(0.0)
        left_block, right_block = left + 8 * offsets[block, 0], right + 8 * offsets[block, 1]
        for count in range(terms):
            a, b = left_block + 8 * offsets[first + count, 0], right_block + 8 * offsets[first + count, 1]
            if lanes:
                row0 = v.multiply_add(v.load(a, 0), v.load(b, 0), row0)
                row1 = v.multiply_add(v.load(a, left_row), v.load(b, right_row), row1)
                row2 = v.multiply_add(v.load(a, 2 * left_row), v.load(b, 2 * right_row), row2)
                row3 = v.multiply_add(v.load(a, 3 * left_row), v.load(b, 3 * right_row), row3)
            else:
                row0 = v.multiply_add(v.load(a, 0), v.spread(v.read(b, 0)), row0)
                row1 = v.multiply_add(v.load(a, left_row), v.spread(v.read(b, right_row)), row1)
                row2 = v.multiply_add(v.load(a, 2 * left_row), v.spread(v.read(b, 2 * right_row)), row2)
                row3 = v.multiply_add(v.load(a, 3 * left_row), v.spread(v.read(b, 3 * right_row)), row3)
        if finish == Finish.KEEP:
            v.store(result, cell, row0)
            v.store(result, cell + 4, row1)
            v.store(result, cell + 8, row2)
            cell += 12
            high = v.larger(v.larger(v.larger(row0, row1), row2), high)
            low = v.smaller_unless_zero(row0, v.smaller_unless_zero(row1, v.smaller_unless_zero(row2, low)))
        elif finish == Finish.ADD_ROWS:
            row3 = v.add(v.add(row0, row1), v.add(row2, row3))
        else:
            row3 = v.lane_sums(row0, row1, row2, row3)
        v.store(result, cell, row3)
        cell += 4
        high = v.larger(row3, high)
        low = v.smaller_unless_zero(row3, low)
    return bool(v.any_below(low, v.spread(SMALLEST)) or v.any_below(v.spread(LARGEST), high))


@bare_helper
def rescale(table: int, cells: int) -> bool:
    """Centres a table's magnitudes on 1. False if they then still leave the safe range."""
    low, high = math.inf, 0.0
    for cell in range(cells):
        value = v.read(table, cell)
        if value > 0:
            low, high = min(low, value), max(high, value)
    scale = 1 / (math.sqrt(low) * math.sqrt(high))
    for cell in range(cells):
        v.store(table, cell, v.read(table, cell) * scale)
    return high * scale <= LARGEST


@bare_helper
def run_steps_in_logs(steps: np.ndarray, offsets: np.ndarray, scratch: int, tables: int) -> None:
    """The same steps on logarithms: far slower, but no evidence is too extreme for it."""
    for step in steps:
        result = address(step.result, scratch, tables)
        left = address(step.left, scratch, tables)
        right = address(step.right, scratch, tables)
        # Each result cell gathers `count` of a block's 16 cells, `stride` apart.
        count = 1 if step.finish == Finish.KEEP else 4
        stride = 4 if step.finish == Finish.ADD_ROWS else 1
        spacing = 4 if step.finish == Finish.ADD_LANES else 1
        cell, highest = 0, -math.inf
        for block in range(step.blocks, step.terms):
            for first in range(16 // count):
                peak, total = -math.inf, 0.0
                for member in range(count):
                    row, lane = divmod(first * spacing + member * stride, 4)
                    a = offsets[block, 0] + row * step.left_row + lane
                    b = offsets[block, 1] + row * step.right_row + lane * step.right_has_lanes
                    for term in range(step.terms, step.end):
                        value = v.read(left, a + offsets[term, 0]) + v.read(right, b + offsets[term, 1])
                        if value > peak:
                            total = total * math.exp(peak - value) + 1 if total else 1.0
                            peak = value
                        elif value > peak - 50:
                            total += math.exp(value - peak)
                v.store(result, cell, peak if total == 1 else peak + math.log(total))
                cell, highest = cell + 1, max(highest, peak)
        if highest > -math.inf:
            for cell in range(step.cells):
                v.store(result, cell, v.read(result, cell) - highest)
