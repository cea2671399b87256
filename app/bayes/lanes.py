"""Eight classes at a time: a vector type for the kernels that visit every pair of attributes.

Those kernels spend their time combining short runs of per-class figures that lie scattered through a
table. numba only vectorises long loops, so the vector instructions are asked for by name here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from app.bayes.counting import check_cells
from app.bayes.discretise import Codes
from app.bayes.table import Floats, Ints

WIDTH = 8
# Rows scored together. One attribute's part of the table then stays in the first-level cache.
BLOCK = 128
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


def score_in_lanes(
    kernel: Callable[..., None], codes: Codes, starts: Ints, classes: int, *tables: Any
) -> Floats:
    """Runs `kernel(codes, starts, *one group's tables, scores)` for each group of eight classes."""
    scores = [np.empty((len(codes), min(WIDTH, classes - start))) for start in range(0, classes, WIDTH)]
    for group, part in enumerate(scores):
        kernel(codes, starts, *(table[group] for table in tables), part)
    return np.hstack(scores) if len(scores) > 1 else scores[0]


@njit(cache=True, nogil=True)
def fill_offsets(codes: Codes, start: int, starts: Ints, offsets: Offsets) -> int:
    """Places each cell of the block of rows from `start` in a line of lanes. Gives the block's length."""
    rows = min(BLOCK, len(codes) - start)
    for row in range(rows):
        for i in range(len(starts)):
            offsets[row, i] = (starts[i] + codes[start + row, i]) * WIDTH
    return rows
