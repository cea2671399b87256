"""The counting core that every discrete classifier shares.

Tables over all attributes at once are indexed by *slot*. Attribute i owns the slots from `starts[i]`:
first one for "missing", then one for each level, so a cell's slot is `starts[i] + code`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from app.bayes.discretise import Codes
from app.bayes.table import Floats, Ints

MAX_CELLS = 8_000_000


class TooLargeError(ValueError):
    """The model's tables would not fit in the memory allowed."""


def check_cells(cells: int, *, limit: int = MAX_CELLS) -> None:
    if cells > limit:
        raise TooLargeError(
            f"The model needs {cells:,} table cells, and the limit is {limit:,}. "
            "Leave out the columns with the most different values, or choose a simpler algorithm."
        )


class Slots:
    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.count = int(sizes.sum()) + len(sizes)
        self.starts: Ints = np.cumsum(sizes + 1) - sizes - 1
        self.owner: Ints = np.repeat(np.arange(len(sizes)), sizes + 1)
        self.known = np.arange(self.count) != self.starts[self.owner]

    def sum_known(self, table: Floats, *, axis: int = 0) -> Floats:
        """Turns a slot axis into an attribute axis by adding up each attribute's levels."""
        known = self.known.reshape(-1, *[1] * (table.ndim - axis - 1))
        return np.add.reduceat(table * known, self.starts, axis=axis)


@dataclass(frozen=True)
class Sample:
    """Encoded training rows. `labels` run from 0 to `classes` - 1, and no `weights` means all 1."""

    codes: Codes
    sizes: Ints
    labels: Ints
    classes: int
    weights: Floats | None = None


def count_cells(sample: Sample, attributes: Sequence[int]) -> Floats:
    """Weight by the attributes' codes and the class, shaped (levels + 1, ..., classes)."""
    shape = (*(int(sample.sizes[i]) + 1 for i in attributes), sample.classes)
    check_cells(math.prod(shape))
    cells = np.ravel_multi_index((*(sample.codes[:, i] for i in attributes), sample.labels), shape)
    return np.bincount(cells, sample.weights, math.prod(shape)).astype(np.float64).reshape(shape)


def count_pairs(sample: Sample) -> Floats:
    """Weight by two slots and the class: (slots, slots, classes). The diagonal counts single slots."""
    slots = Slots(sample.sizes)
    check_cells(slots.count**2 * sample.classes)
    weights = np.ones(len(sample.labels)) if sample.weights is None else sample.weights
    lower = np.zeros((sample.classes, slots.count, slots.count))
    _count_pairs(sample.codes, slots.starts, sample.labels, weights, lower)
    return np.ascontiguousarray((lower + np.tril(lower, -1).transpose(0, 2, 1)).transpose(1, 2, 0))


@njit(cache=True, nogil=True)
def _count_pairs(codes: Codes, starts: Ints, labels: Ints, weights: Floats, lower: Floats) -> None:
    slots = np.empty(len(starts), dtype=np.uint32)
    for row in range(len(codes)):
        label, weight = np.uint32(labels[row]), weights[row]
        for i in range(len(starts)):
            slots[i] = starts[i] + codes[row, i]
            line = lower[label, slots[i]]
            for j in range(i + 1):
                line[slots[j]] += weight


def single_counts(pairs: Floats) -> Floats:
    """(slots, classes), from `count_pairs`."""
    return pairs.diagonal().T


def class_counts(pairs: Floats, slots: Slots) -> Floats:
    counts: Floats = single_counts(pairs)[slots.owner == 0].sum(axis=0)
    return counts


def dependence(pairs: Floats, slots: Slots) -> Floats:
    """I(i; j | class) in bits for every two attributes, from the rows that have both. The diagonal is 0."""
    joint = pairs * np.outer(slots.known, slots.known)[:, :, None]
    margins = slots.sum_known(joint)
    # The sum of n log(n * total / (row * column)) splits into four sums of n log n.
    cells = slots.sum_known(slots.sum_known(_n_log_n(joint)), axis=1)
    sides = slots.sum_known(_n_log_n(margins), axis=1)
    totals = _n_log_n(slots.sum_known(margins, axis=1))
    bits: Floats = (cells + totals - sides - sides.T) / class_counts(pairs, slots).sum()
    bits = (bits + bits.T) / 2
    # Rounding noise around zero would turn into negative or arbitrary mixing weights.
    bits[bits < 1e-12] = 0
    np.fill_diagonal(bits, 0)
    return bits


def _n_log_n(counts: Floats) -> Floats:
    terms: Floats = (counts * np.log2(np.where(counts > 0, counts, 1))).sum(axis=-1)
    return terms


def frequency_weights(codes: Codes, sizes: Ints) -> Floats:
    """Each row's attribute value frequency weight: common values in many-level attributes weigh most."""
    weights = np.zeros(len(codes))
    for column, size in zip(np.ascontiguousarray(codes.T), sizes, strict=True):
        worth = np.bincount(column, minlength=1) * (size / len(codes))
        worth[0] = 1  # What a level is worth on average.
        weights += worth[column]
    return weights
