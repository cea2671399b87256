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

# Gives numba's untyped decorator a type. An intrinsic is called without its first argument.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic

_DOUBLES = ir.VectorType(ir.DoubleType(), 4)
_BITS = ir.VectorType(ir.IntType(64), 4)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="four_doubles")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


_VECTOR = _VectorType()


def _emit(signature: Any, build: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, values: build(builder, *values)


def _pointer(builder: Any, address: Any, cell: Any, pointee: Any) -> Any:
    first = builder.inttoptr(address, ir.DoubleType().as_pointer())
    return builder.bitcast(builder.gep(first, [cell]), pointee.as_pointer())


def _shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(ir.IntType(32), 4), lanes))


def _pick(builder: Any, comparison: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


@_intrinsic
def address_of(typing: Any, array: Any) -> Any:
    """Where an array's data starts. The caller keeps the array alive."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.ptrtoint(data, context.get_value_type(types.intp))

    return types.intp(array), generate


@_intrinsic
def read(typing: Any, address: Any, cell: Any) -> Any:
    """One double, `cell` doubles after a memory address."""
    return _emit(
        types.float64(types.intp, types.intp),
        lambda builder, address, cell: builder.load(_pointer(builder, address, cell, ir.DoubleType())),
    )


@_intrinsic
def write(typing: Any, address: Any, cell: Any, value: Any) -> Any:
    def build(builder: Any, address: Any, cell: Any, value: Any) -> Any:
        builder.store(value, _pointer(builder, address, cell, ir.DoubleType()))

    return _emit(types.void(types.intp, types.intp, types.float64), build)


@_intrinsic
def load(typing: Any, address: Any, cell: Any) -> Any:
    return _emit(
        _VECTOR(types.intp, types.intp),
        lambda builder, address, cell: builder.load(_pointer(builder, address, cell, _DOUBLES), align=8),
    )


@_intrinsic
def store(typing: Any, address: Any, cell: Any, vector: Any) -> Any:
    def build(builder: Any, address: Any, cell: Any, vector: Any) -> Any:
        builder.store(vector, _pointer(builder, address, cell, _DOUBLES), align=8)

    return _emit(types.void(types.intp, types.intp, _VECTOR), build)


@_intrinsic
def spread(typing: Any, value: Any) -> Any:
    """The same double in each lane."""

    def build(builder: Any, value: Any) -> Any:
        vector = builder.insert_element(ir.Constant(_DOUBLES, None), value, ir.IntType(32)(0))
        return _shuffle(builder, vector, vector, [0, 0, 0, 0])

    return _emit(_VECTOR(types.float64), build)


@_intrinsic
def add(typing: Any, a: Any, b: Any) -> Any:
    return _emit(_VECTOR(_VECTOR, _VECTOR), lambda builder, a, b: builder.fadd(a, b))


@_intrinsic
def multiply(typing: Any, a: Any, b: Any) -> Any:
    return _emit(_VECTOR(_VECTOR, _VECTOR), lambda builder, a, b: builder.fmul(a, b))


@_intrinsic
def divide(typing: Any, a: Any, b: Any) -> Any:
    return _emit(_VECTOR(_VECTOR, _VECTOR), lambda builder, a, b: builder.fdiv(a, b))


@_intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def build(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * 3)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.fmuladd.v4f64"), values
        )

    return _emit(_VECTOR(_VECTOR, _VECTOR, _VECTOR), build)


@_intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    return _emit(_VECTOR(_VECTOR, _VECTOR), lambda builder, a, b: _pick(builder, ">", a, b))


@_intrinsic
def smaller_unless_zero(typing: Any, a: Any, b: Any) -> Any:
    """About min(a, b) in each lane, but b where a is zero."""

    def build(builder: Any, a: Any, b: Any) -> Any:
        # One step down in the bits turns zero into NaN, which loses every comparison.
        below = builder.sub(builder.bitcast(a, _BITS), ir.Constant(_BITS, [1] * 4))
        return _pick(builder, "<", builder.bitcast(below, _DOUBLES), b)

    return _emit(_VECTOR(_VECTOR, _VECTOR), build)


@_intrinsic
def any_below(typing: Any, a: Any, b: Any) -> Any:
    def build(builder: Any, a: Any, b: Any) -> Any:
        lanes = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(4))
        return builder.icmp_unsigned("!=", lanes, ir.IntType(4)(0))

    return _emit(types.boolean(_VECTOR, _VECTOR), build)


@_intrinsic
def lane_sums(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The sum of a's lanes, of b's, of c's and of d's, as one vector."""

    def build(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
        def fold(x: Any, y: Any, first: Any, second: Any) -> Any:
            return builder.fadd(_shuffle(builder, x, y, first), _shuffle(builder, x, y, second))

        ab, cd = (fold(x, y, [0, 4, 2, 6], [1, 5, 3, 7]) for x, y in ((a, b), (c, d)))
        return fold(ab, cd, [0, 1, 6, 7], [2, 3, 4, 5])

    return _emit(_VECTOR(_VECTOR, _VECTOR, _VECTOR, _VECTOR), build)
