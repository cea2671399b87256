"""The counting core that every discrete classifier shares.

Tables over all attributes at once are indexed by *slot*. Attribute i owns the slots from `starts[i]`:
first one for "missing", then one for each level, so a cell's slot is `starts[i] + code`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from app.bayes.discretise import Codes
from app.bayes.table import Floats, Ints
from app.inference.jit import kernel

Counts = NDArray[np.uint32]
MAX_CELLS = 8_000_000
# Few enough that their codes stay in the first-level cache while each table is visited.
ROWS_AT_ONCE = 256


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

    def row_weights(self) -> Floats:
        return np.ones(len(self.labels)) if self.weights is None else self.weights


class Scopes(NamedTuple):
    """Several small tables laid end to end, each over the codes of a few attributes."""

    members: Ints
    widths: Ints  # Each member's levels, plus one for "missing".
    starts: Ints  # Where each table's members begin.
    offsets: Ints  # Where each table's cells begin.


def lay_out(scopes: Sequence[Sequence[int]], sizes: Ints, *, classes: int) -> Scopes:
    cells = [math.prod(int(sizes[i]) + 1 for i in scope) for scope in scopes]
    check_cells(sum(cells) * classes)
    members = np.array([i for scope in scopes for i in scope], dtype=np.int64)
    return Scopes(members, sizes[members] + 1, np.cumsum([0, *map(len, scopes)]), np.cumsum([0, *cells]))


@kernel
def find_cells(codes: Codes, start: int, scopes: Scopes, scope: int, cells: NDArray[np.uint32]) -> None:
    """Fills `cells` with the place in one table of each row from `start`."""
    cells[:] = 0
    for member in range(scopes.starts[scope], scopes.starts[scope + 1]):
        width, column = scopes.widths[member], codes[start:, scopes.members[member]]
        for row in range(len(cells)):
            cells[row] = cells[row] * width + column[row]


def count_scopes(sample: Sample, scopes: Sequence[Sequence[int]]) -> list[Floats]:
    """For each scope, weight by its attributes' codes and the class, shaped (levels + 1, ..., classes)."""
    layout = lay_out(scopes, sample.sizes, classes=sample.classes)
    counts = np.zeros((layout.offsets[-1], sample.classes))
    _count_scopes(sample.codes, layout, sample.labels, sample.row_weights(), counts)
    parts = np.split(counts, layout.offsets[1:-1])
    return [
        part.reshape(*(sample.sizes[list(scope)] + 1), -1) for part, scope in zip(parts, scopes, strict=True)
    ]


@kernel
def _count_scopes(codes: Codes, scopes: Scopes, labels: Ints, weights: Floats, counts: Floats) -> None:
    for start in range(0, len(codes), ROWS_AT_ONCE):
        cells = np.empty(min(ROWS_AT_ONCE, len(codes) - start), dtype=np.uint32)
        their_labels, their_weights = labels[start:], weights[start:]
        for scope in range(len(scopes.starts) - 1):
            find_cells(codes, start, scopes, scope, cells)
            table = counts[scopes.offsets[scope] :]
            for row in range(len(cells)):
                table[cells[row], np.uint64(their_labels[row])] += their_weights[row]


def count_pairs(sample: Sample) -> Floats:
    """Weight by two slots and the class: (slots, slots, classes). The diagonal counts single slots."""
    slots = Slots(sample.sizes)
    check_cells(slots.count**2 * sample.classes)
    lower = np.zeros((sample.classes, slots.count, slots.count))
    rows, attributes = sample.codes.shape
    # Bit sets cost a step per pair of slots and 64 rows; plain counting, one per pair of attributes and row.
    if sample.weights is None and slots.count**2 * (rows // 64 + 4 * sample.classes) < attributes**2 * rows:
        words = np.cumsum([0, *(np.bincount(sample.labels, minlength=sample.classes) // 64 + 1)])
        _intersect_bit_sets(sample.codes, slots.starts, sample.labels, words, lower)
    else:
        weights = sample.row_weights()
        for label, table in enumerate(lower):
            _count_pairs(sample.codes, slots.starts, np.flatnonzero(sample.labels == label), weights, table)
    return np.ascontiguousarray((lower + np.tril(lower, -1).transpose(0, 2, 1)).transpose(1, 2, 0))


@kernel
def _count_pairs(codes: Codes, starts: Ints, rows: Ints, weights: Floats, lower: Floats) -> None:
    """Counts one class's rows in blocks, an attribute at a time, so that the writes stay in the cache."""
    slots = np.empty((min(2048, len(rows)), len(starts)), dtype=np.uint16)
    for start in range(0, len(rows), 2048):
        block = rows[start : start + 2048]
        their_weights = weights[block]
        for row in range(len(block)):
            for i in range(len(starts)):
                slots[row, i] = starts[i] + codes[block[row], i]
        for i in range(len(starts)):
            for row in range(len(block)):
                line, weight = lower[slots[row, i]], their_weights[row]
                for j in range(i + 1):
                    line[slots[row, j]] += weight


@intrinsic
def _popcount(typing: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(
        arguments[0]
    )


@kernel
def _intersect_bit_sets(codes: Codes, starts: Ints, labels: Ints, words: Ints, lower: Floats) -> None:
    """Each slot gets one bit per row, with class c's rows in the words from `words[c]`."""
    by_word = np.zeros((words[-1], lower.shape[1]), dtype=np.int64)
    places = words * 64
    for row in range(len(codes)):
        place = places[labels[row]]
        places[labels[row]] += 1
        for i in range(len(starts)):
            by_word[np.uint64(place >> 6), np.uint64(starts[i] + codes[row, i])] |= 1 << (place & 63)
    by_slot = by_word.T.copy()
    for c in range(len(lower)):
        for a in range(len(by_slot)):
            for b in range(a + 1):
                both = 0
                for word in range(np.uint64(words[c]), np.uint64(words[c + 1])):
                    both += _popcount(by_slot[a, word] & by_slot[b, word])
                lower[c, a, b] = both
                if b == 0 and not by_slot[a, words[c] : words[c + 1]].any():
                    break


def count_against(sample: Sample, lines: Ints, line_count: int) -> Counts:
    """Rows by their entry in `lines`, a slot and the class. A row whose entry is -1 is left out."""
    slots = Slots(sample.sizes)
    counts = np.zeros((line_count, slots.count, sample.classes), dtype=np.uint32)
    _count_against(sample.codes, slots.starts, sample.labels, lines, counts)
    return counts


@kernel
def _count_against(codes: Codes, starts: Ints, labels: Ints, lines: Ints, counts: Counts) -> None:
    for row in range(len(codes)):
        if lines[row] >= 0:
            line, label = np.uint64(lines[row]), np.uint64(labels[row])
            for i in range(len(starts)):
                counts[line, np.uint64(starts[i] + codes[row, i]), label] += 1


def single_counts(pairs: Floats) -> Floats:
    """(slots, classes), from `count_pairs`."""
    return pairs.diagonal().T


def class_counts(pairs: Floats, slots: Slots) -> Floats:
    counts: Floats = single_counts(pairs)[slots.owner == 0].sum(axis=0)
    return counts


def dependence(pairs: Floats, slots: Slots) -> Floats:
    """I(i; j | class) in bits for every two attributes, from the rows that have both. The diagonal is 0."""
    # Mirroring one triangle makes the two directions of a pair tie exactly.
    upper = np.triu(cross_dependence(pairs, slots, slots), 1)
    return upper + upper.T


def cross_dependence(counts: Floats, down: Slots, across: Slots) -> Floats:
    """The same between two lists of attributes, from counts shaped (down, across, classes).

    I(i; j | c) = H(i, c) + H(j, c) - H(i, j, c) - H(c), and each entropy is a sum of n log n over counts.
    """
    by_row, by_column = across.sum_known(counts, axis=1), down.sum_known(counts)
    bits = (
        down.sum_known(across.sum_known(_n_log_n(counts), axis=1) - _n_log_n(by_row))
        - across.sum_known(_n_log_n(by_column), axis=1)
        + _n_log_n(down.sum_known(by_row))
    ) / counts[: down.sizes[0] + 1, : across.sizes[0] + 1].sum()
    # Rounding noise around zero would turn into negative or arbitrary mixing weights.
    return np.where(bits < 1e-12, 0, bits)


def _n_log_n(counts: Floats) -> Floats:
    """Summed over the classes."""
    summed: Floats = np.einsum("ijc,ijc->ij", counts, np.log2(np.maximum(counts, 1e-300)))
    return summed


def relevance(pairs: Floats, slots: Slots) -> Floats:
    """I(i; class) in bits for every attribute, from the rows that have it."""
    by_class = Slots(np.array([pairs.shape[2]]))
    counts = np.pad(single_counts(pairs), ((0, 0), (1, 0)))[:, :, None]
    return cross_dependence(counts, slots, by_class)[:, 0]


def frequency_weights(codes: Codes, sizes: Ints) -> Floats:
    """Each row's attribute value frequency weight: common values in many-level attributes weigh most."""
    weights = np.zeros(len(codes))
    for column, size in zip(np.ascontiguousarray(codes.T), sizes, strict=True):
        worth = np.bincount(column, minlength=1) * (size / len(codes))
        worth[0] = 1  # A missing value gets the mean over the levels.
        weights += worth[column]
    return weights
