# mypy: disallow-untyped-defs=False, disallow-untyped-calls=False, disallow-untyped-decorators=False
# mypy: disallow-subclassing-any=False, disallow-incomplete-defs=False
"""Four doubles as one value in numba code: the four states of a variable.

numba does not vectorise loops of length four over computed addresses by itself. These are plain LLVM
vector operations, which compile for any processor.

numba's disk cache does not notice a change to this file: delete `__pycache__` after editing it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

_DOUBLES = ir.VectorType(ir.DoubleType(), 4)
_BITS = ir.VectorType(ir.IntType(64), 4)


class _VectorType(types.Type):
    def __init__(self):
        super().__init__(name="four_doubles")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager, numba_type):
        super().__init__(manager, numba_type, _DOUBLES)


_VECTOR = _VectorType()


def _emit(signature, build: Callable[..., Any]):
    return signature, lambda context, builder, _, values: build(builder, *values)


def _pointer(builder, address, cell, pointee):
    first = builder.inttoptr(address, ir.DoubleType().as_pointer())
    return builder.bitcast(builder.gep(first, [cell]), pointee.as_pointer())


def _shuffle(builder, a, b, lanes):
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(ir.IntType(32), 4), lanes))


def _pick(builder, comparison, a, b):
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


@intrinsic
def address_of(typing, array):
    """Where an array's data starts. The caller keeps the array alive."""

    def generate(context, builder, _, values):
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.ptrtoint(data, context.get_value_type(types.intp))

    return types.intp(array), generate


@intrinsic
def read(typing, address, cell):
    """One double, `cell` doubles after a memory address."""
    return _emit(
        types.float64(types.intp, types.intp),
        lambda builder, address, cell: builder.load(_pointer(builder, address, cell, ir.DoubleType())),
    )


@intrinsic
def write(typing, address, cell, value):
    def build(builder, address, cell, value):
        builder.store(value, _pointer(builder, address, cell, ir.DoubleType()))

    return _emit(types.void(types.intp, types.intp, types.float64), build)


@intrinsic
def load(typing, address, cell):
    return _emit(
        _VECTOR(types.intp, types.intp),
        lambda builder, address, cell: builder.load(_pointer(builder, address, cell, _DOUBLES), align=8),
    )


@intrinsic
def store(typing, address, cell, vector):
    def build(builder, address, cell, vector):
        builder.store(vector, _pointer(builder, address, cell, _DOUBLES), align=8)

    return _emit(types.void(types.intp, types.intp, _VECTOR), build)


@intrinsic
def spread(typing, value):
    """The same double in each lane."""

    def build(builder, value):
        vector = builder.insert_element(ir.Constant(_DOUBLES, None), value, ir.IntType(32)(0))
        return _shuffle(builder, vector, vector, [0, 0, 0, 0])

    return _emit(_VECTOR(types.float64), build)


@intrinsic
def add(typing, a, b):
    return _emit(_VECTOR(_VECTOR, _VECTOR), lambda builder, a, b: builder.fadd(a, b))


@intrinsic
def multiply(typing, a, b):
    return _emit(_VECTOR(_VECTOR, _VECTOR), lambda builder, a, b: builder.fmul(a, b))


@intrinsic
def divide(typing, a, b):
    return _emit(_VECTOR(_VECTOR, _VECTOR), lambda builder, a, b: builder.fdiv(a, b))


@intrinsic
def multiply_add(typing, a, b, c):
    def build(builder, *values):
        kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * 3)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.fmuladd.v4f64"), values
        )

    return _emit(_VECTOR(_VECTOR, _VECTOR, _VECTOR), build)


@intrinsic
def larger(typing, a, b):
    return _emit(_VECTOR(_VECTOR, _VECTOR), lambda builder, a, b: _pick(builder, ">", a, b))


@intrinsic
def smaller_unless_zero(typing, a, b):
    """About min(a, b) in each lane, but b where a is zero."""

    def build(builder, a, b):
        # One step down in the bits turns zero into NaN, which loses every comparison.
        below = builder.sub(builder.bitcast(a, _BITS), ir.Constant(_BITS, [1] * 4))
        return _pick(builder, "<", builder.bitcast(below, _DOUBLES), b)

    return _emit(_VECTOR(_VECTOR, _VECTOR), build)


@intrinsic
def any_below(typing, a, b):
    def build(builder, a, b):
        lanes = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(4))
        return builder.icmp_unsigned("!=", lanes, ir.IntType(4)(0))

    return _emit(types.boolean(_VECTOR, _VECTOR), build)


@intrinsic
def lane_sums(typing, a, b, c, d):
    """The sum of a's lanes, of b's, of c's and of d's, as one vector."""

    def build(builder, a, b, c, d):
        def fold(x, y, first, second):
            return builder.fadd(_shuffle(builder, x, y, first), _shuffle(builder, x, y, second))

        ab, cd = (fold(x, y, [0, 4, 2, 6], [1, 5, 3, 7]) for x, y in ((a, b), (c, d)))
        return fold(ab, cd, [0, 1, 6, 7], [2, 3, 4, 5])

    return _emit(_VECTOR(_VECTOR, _VECTOR, _VECTOR, _VECTOR), build)
