"""Supervised discretisation, and the step from a table's values to the codes that are counted."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from app.bayes.table import Floats, Ints, Table
from app.inference.jit import kernel

# (rows, attributes). 0 stands for a missing value, and an attribute's levels are 1, 2, ...
Codes = NDArray[np.uint16]
MAX_LEVELS = 65_000


def mdl_cuts(values: Floats, labels: Ints) -> list[float]:
    """Fayyad and Irani's entropy cuts with their MDL stopping rule, as Weka's defaults give them."""
    known = np.isfinite(values)
    distinct, position = np.unique(values[known], return_inverse=True)
    classes = int(labels.max()) + 1
    counts = np.bincount((position + 1) * classes + labels[known], minlength=(len(distinct) + 1) * classes)
    below = counts.reshape(-1, classes).cumsum(axis=0)
    cuts, ranges = [], [(0, len(distinct))]
    while ranges:
        start, stop = ranges.pop()
        if stop - start > 1 and (split := _accepted_split(below, start, stop)):
            lower, upper = distinct[start + split - 1 : start + split + 1].tolist()
            # Between neighbouring floats the midpoint may round up, and so separate nothing.
            middle = lower / 2 + upper / 2
            cuts.append(middle if middle < upper else lower)
            ranges += [(start, start + split), (start + split, stop)]
    return sorted(cuts)


@kernel
def _describe(below: Ints, start: int, stop: int) -> tuple[int, int, float]:
    """The rows, the classes present, and the entropy in bits times the rows, of a range of values."""
    rows, classes, bits = 0, 0, 0.0
    for c in range(below.shape[1]):
        count = below[stop, c] - below[start, c]
        if count > 0:
            rows += count
            classes += 1
            bits -= count * math.log2(count)
    return rows, classes, bits + rows * math.log2(rows)


@kernel
def _accepted_split(below: Ints, start: int, stop: int) -> int:
    """How many distinct values go left of the best cut, or 0 if that cut does not pay for itself."""
    rows, classes, bits = _describe(below, start, stop)
    best, least = start + 1, math.inf
    for split in range(start + 1, stop):
        left_and_right = _describe(below, start, split)[2] + _describe(below, split, stop)[2]
        # The margin lets the leftmost of equal cuts win, whatever the rounding.
        if left_and_right < least - 1e-12 * rows:
            best, least = split, left_and_right
    # log2(3^k - 2), in a form that cannot overflow.
    cost = (
        math.log2(rows - 1)
        + classes * math.log2(3)
        + math.log2(1 - 2 * 3.0**-classes)
        - classes * bits / rows
    )
    for side_rows, side_classes, side_bits in (_describe(below, start, best), _describe(below, best, stop)):
        cost += side_classes * side_bits / side_rows
    return best - start if bits - least > max(cost, 1e-12 * rows) else 0


class Bins:
    """Per column, the cuts of a numeric one or the number of levels of a text one."""

    def __init__(self, rules: Sequence[Sequence[float] | int]) -> None:
        self.rules = [rule if isinstance(rule, int) else [float(cut) for cut in rule] for rule in rules]
        cuts = [[] if isinstance(rule, int) else rule for rule in self.rules]
        self.sizes: Ints = np.array(
            [max(rule, 1) if isinstance(rule, int) else len(rule) + 1 for rule in self.rules], dtype=np.int64
        )
        self._is_text = np.array([isinstance(rule, int) for rule in self.rules], dtype=np.bool_)
        self._cuts = np.array([cut for column in cuts for cut in column], dtype=np.float64)
        self._starts = np.cumsum([0, *map(len, cuts)])

    def encode(self, values: Floats) -> Codes:
        """A value equal to a cut goes in the lower bin."""
        if values.shape[1] != len(self.rules):
            raise ValueError(f"Expected {len(self.rules)} columns, got {values.shape[1]}.")
        codes = np.empty(values.shape, dtype=np.uint16)
        _encode(np.ascontiguousarray(values), self._is_text, self.sizes, self._cuts, self._starts, codes)
        return codes


def mdl_bins(table: Table, labels: Ints) -> Bins:
    for column in table.columns:
        if len(column.levels or ()) > MAX_LEVELS:
            raise ValueError(f"Column {column.name!r} has over {MAX_LEVELS:,} different values.")
    return Bins(
        [
            mdl_cuts(cells, labels) if column.levels is None else len(column.levels)
            for column, cells in zip(table.columns, table.values.T, strict=True)
        ]
    )


@kernel
def _encode(
    values: Floats, is_text: NDArray[np.bool_], sizes: Ints, cuts: Floats, starts: Ints, codes: Codes
) -> None:
    for row in range(values.shape[0]):
        for i in range(values.shape[1]):
            value = values[row, i]
            if is_text[i]:
                # The range check keeps a hand-made table from sending the kernels out of bounds.
                codes[row, i] = int(value) + 1 if 0 <= value < sizes[i] else 0
            else:
                code = 1
                for cut in range(starts[i], starts[i + 1]):
                    code += value > cuts[cut]
                codes[row, i] = code if value == value else 0
