"""Tables laid out for the kernels that visit every pair of attributes, eight classes at a time.

Those kernels combine short runs of per-class figures that lie scattered through a table. Each run is
one vector, with a class in each lane.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.bayes.counting import Slots, check_cells
from app.bayes.discretise import Codes
from app.bayes.table import Floats, Ints
from app.inference.jit import kernel

WIDTH = 8
# Rows scored together. One attribute's part of the table then stays in the first-level cache.
BLOCK = 256
_RUN_COLUMNS = 32
Offsets = NDArray[np.uint32]


def in_lanes(table: Floats) -> Floats:
    """(..., classes) as (groups of eight classes, ..., 8), each run of eight on one cache line.

    Spare lanes repeat the last class, so they stay in the same range as real figures.
    """
    groups = -(-table.shape[-1] // WIDTH)
    cells = groups * WIDTH * (table.size // table.shape[-1])
    check_cells(cells)
    memory = np.empty(cells + WIDTH)
    skip = -memory.ctypes.data % 64 // 8
    lanes = memory[skip : skip + cells].reshape(groups, *table.shape[:-1], WIDTH)
    for lane in range(groups * WIDTH):
        lanes[lane // WIDTH, ..., lane % WIDTH] = table[..., min(lane, table.shape[-1] - 1)]
    return lanes


class Runs(NamedTuple):
    """Neighbouring attributes with few levels share one column of a table, and so one look-up."""

    starts: Ints  # Each attribute's first slot.
    run: Ints  # Each attribute's run.
    strides: Ints  # What one step of each attribute's code adds to the column.
    columns: Ints  # Each run's first column.


def join_runs(table: Floats, slots: Slots, combine: np.ufunc) -> tuple[Floats, Runs]:
    """A (slots, slots, classes) table, with the columns of each run combined in advance."""
    # Joining up to triples a table, which pays only while it is small.
    widest = _RUN_COLUMNS if slots.count**2 * max(table.shape[2], WIDTH) <= 1_000_000 else 0
    parts: list[Floats] = []
    run, strides = [], []
    for part in np.split(table, slots.starts[1:], axis=1):
        stride = 1
        if parts and parts[-1].shape[1] * part.shape[1] <= widest:
            stride = parts[-1].shape[1]
            part = combine(part[:, :, None], parts.pop()[:, None]).reshape(len(table), -1, table.shape[2])
        run.append(len(parts))
        strides.append(stride)
        parts.append(part)
    columns = np.cumsum([0, *(part.shape[1] for part in parts[:-1])])
    return in_lanes(np.concatenate(parts, axis=1)), Runs(
        slots.starts, np.array(run), np.array(strides), columns
    )


def score_in_lanes(score: Callable[..., None], codes: Codes, classes: int, *tables: Floats) -> Floats:
    """Runs `score(codes, *one group's tables, scores)` for each group of eight classes."""
    scores = [np.empty((len(codes), min(WIDTH, classes - start))) for start in range(0, classes, WIDTH)]
    for group, part in enumerate(scores):
        score(codes, *(table[group] for table in tables), part)
    return np.hstack(scores) if len(scores) > 1 else scores[0]


@kernel
def find_offsets(codes: Codes, runs: Runs) -> Offsets:
    """(rows, runs): where in a table's line the lanes for each row's values lie."""
    offsets = np.empty((len(codes), len(runs.columns)), dtype=np.uint32)
    for row in range(len(codes)):
        for run in range(len(runs.columns)):
            offsets[row, run] = runs.columns[run] * WIDTH
    for i in range(codes.shape[1]):
        own, stride = np.uint64(runs.run[i]), runs.strides[i] * WIDTH
        for row in range(len(codes)):
            offsets[row, own] += codes[row, i] * stride
    return offsets
