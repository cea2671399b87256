"""Several doubles as one value in numba code: the four states of a variable, or eight classes.

numba does not vectorise short loops over computed addresses by itself. These are plain LLVM vector
operations, which compile for any processor. A `place` is a memory address or a contiguous array.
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


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        super().__init__(name=f"doubles_x{lanes}")
        self.lanes = lanes


@register_model(_Vector)
def _model(manager: Any, vector: _Vector) -> Any:
    return models.PrimitiveModel(manager, vector, ir.VectorType(ir.DoubleType(), vector.lanes))


_FOUR = _Vector(4)


def _emit(signature: Any, build: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, values: build(builder, *values)


def _pointer(context: Any, builder: Any, place: Any, values: Any, pointee: Any) -> Any:
    if isinstance(place, types.Array):
        start = context.make_array(place)(context, builder, values[0]).data
    else:
        start = builder.inttoptr(values[0], ir.DoubleType().as_pointer())
    return builder.bitcast(builder.gep(start, [values[1]]), context.get_value_type(pointee).as_pointer())


def _loader(kind: Any) -> Callable[..., Any]:
    def load(typing: Any, place: Any, cell: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return builder.load(_pointer(context, builder, place, values, kind), align=8)

        return kind(place, types.intp), generate

    return _intrinsic(load)


def _operator(instruction: str) -> Callable[..., Any]:
    return _intrinsic(lambda typing, a, b: _emit(a(a, a), getattr(ir.IRBuilder, instruction)))


# Each takes a place, and the number of doubles to go past it.
read, load, load_eight = _loader(types.float64), _loader(_FOUR), _loader(_Vector(8))
add, multiply, divide = _operator("fadd"), _operator("fmul"), _operator("fdiv")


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
def store(typing: Any, place: Any, cell: Any, value: Any) -> Any:
    """Store one double, or a vector."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, place, values, kind), align=8)

    kind = value if isinstance(value, _Vector) else types.float64
    return types.void(place, types.intp, kind), generate


@_intrinsic
def first(typing: Any, vector: Any) -> Any:
    return _emit(
        types.float64(vector), lambda builder, lanes: builder.extract_element(lanes, ir.IntType(32)(0))
    )


@_intrinsic
def spread(typing: Any, value: Any) -> Any:
    """The same double in each lane."""

    def build(builder: Any, value: Any) -> Any:
        vector = builder.insert_element(ir.Constant(_DOUBLES, None), value, ir.IntType(32)(0))
        return _shuffle(builder, vector, vector, [0, 0, 0, 0])

    return _emit(_FOUR(types.float64), build)


@_intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    def build(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * 3)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.fmuladd.v4f64"), values
        )

    return _emit(_FOUR(_FOUR, _FOUR, _FOUR), build)


@_intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    return _emit(_FOUR(_FOUR, _FOUR), lambda builder, a, b: _pick(builder, ">", a, b))


@_intrinsic
def smaller_unless_zero(typing: Any, a: Any, b: Any) -> Any:
    """About min(a, b) in each lane, but b where a is zero."""

    def build(builder: Any, a: Any, b: Any) -> Any:
        # One step down in the bits turns zero into NaN, which loses every comparison.
        below = builder.sub(builder.bitcast(a, _BITS), ir.Constant(_BITS, [1] * 4))
        return _pick(builder, "<", builder.bitcast(below, _DOUBLES), b)

    return _emit(_FOUR(_FOUR, _FOUR), build)


@_intrinsic
def any_below(typing: Any, a: Any, b: Any) -> Any:
    def build(builder: Any, a: Any, b: Any) -> Any:
        lanes = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(4))
        return builder.icmp_unsigned("!=", lanes, ir.IntType(4)(0))

    return _emit(types.boolean(_FOUR, _FOUR), build)


@_intrinsic
def lane_sums(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The sum of a's lanes, of b's, of c's and of d's, as one vector."""

    def build(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
        def fold(x: Any, y: Any, first: Any, second: Any) -> Any:
            return builder.fadd(_shuffle(builder, x, y, first), _shuffle(builder, x, y, second))

        ab, cd = (fold(x, y, [0, 4, 2, 6], [1, 5, 3, 7]) for x, y in ((a, b), (c, d)))
        return fold(ab, cd, [0, 1, 6, 7], [2, 3, 4, 5])

    return _emit(_FOUR(_FOUR, _FOUR, _FOUR, _FOUR), build)
