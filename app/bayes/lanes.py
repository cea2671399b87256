"""Eight classes at a time: a vector type for the kernels that visit every pair of attributes.

Those kernels spend their time combining short runs of per-class figures that lie scattered through a
table. numba only vectorises long loops, so the vector instructions are asked for by name here.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from app.bayes.counting import Slots, check_cells
from app.bayes.discretise import Codes
from app.bayes.table import Floats, Ints

WIDTH = 8
# Rows scored together. One attribute's part of the table then stays in the first-level cache.
BLOCK = 256
_RUN_COLUMNS = 32
Offsets = NDArray[np.uint32]

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_lanes = _Lanes("masterymap.lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Eight numbers of a contiguous array, from a flat index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _lanes(array, index), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.none(array, index, lanes), generate


@intrinsic
def first(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(arguments[0], ir.IntType(32)(0))

    return types.float64(lanes), generate


def _operator(instruction: str) -> Callable[..., Any]:
    def define(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments)

        return _lanes(left, right), generate

    operator: Callable[..., Any] = intrinsic(define)
    return operator


add, multiply = _operator("fadd"), _operator("fmul")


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


def score_in_lanes(kernel: Callable[..., None], codes: Codes, classes: int, *tables: Floats) -> Floats:
    """Runs `kernel(codes, *one group's tables, scores)` for each group of eight classes."""
    scores = [np.empty((len(codes), min(WIDTH, classes - start))) for start in range(0, classes, WIDTH)]
    for group, part in enumerate(scores):
        kernel(codes, *(table[group] for table in tables), part)
    return np.hstack(scores) if len(scores) > 1 else scores[0]


@njit(cache=True, nogil=True)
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
