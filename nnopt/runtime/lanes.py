"""SIMD vectors for kernels, with one lane for each replica of a net.

`Lanes` is a Numba type that holds an LLVM vector, which LLVM splits into whatever registers the
processor has. It adds, multiplies and compares lane by lane. The right operand may be a plain
number, which then stands in every lane. Integers wrap around. A comparison gives a mask.

Numba must know the width at compile time. So the functions here take an argument `like`: another
vector, or a tuple from `blank`, whose type carries the width and the lane type.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

Vector = Any
_CACHE_LINE = 64  # bytes

# Callers leave out the first argument, the typing context, which a type checker cannot know.
intrinsic: Callable[[Any], Callable[..., Vector]] = extending.intrinsic


def blank(dtype: DTypeLike, width: int) -> tuple[Any, ...]:
    """Return a tuple of zeros whose type tells a kernel the width and type of its vectors."""
    return tuple(np.zeros(width, dtype))


def aligned_zeros(rows: int, width: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros that start on a cache line, so that vector loads seldom straddle two."""
    size = rows * width * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(rows, width)


class Lanes(types.Type):
    """The Numba type of a vector of `count` numbers."""

    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype} x {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    """Tells Numba to hold a `Lanes` value as an LLVM vector."""

    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _broadcast(context: Any, builder: Any, value: Any, kind: types.Type, lanes: Lanes) -> Any:
    """Emit code that puts a number in every lane. A vector is returned as it is."""
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), None)
    first = builder.insert_element(
        empty, context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)(0)
    )
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), lanes.count), None)
    return builder.shuffle_vector(first, empty, zeros)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    """Emit a pointer to a vector in an array. The first two arguments are as for `load`."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    start = context.cast(builder, arguments[1], index_type, types.intp)
    if array_type.ndim == 2:
        start = builder.mul(start, start.type(lanes.count))
    if context.enable_boundscheck:
        for element in start, builder.add(start, start.type(lanes.count - 1)):
            cgutils.do_boundscheck(context, builder, element, array.nitems)
    pointer = builder.gep(array.data, [start])
    return builder.bitcast(pointer, context.get_value_type(lanes).as_pointer())


@intrinsic
def fill(_: Any, like: Any, number: Any) -> Any:
    """Return a vector with `number` in every lane."""
    lanes = Lanes(like.dtype, like.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(context, builder, arguments[1], signature.args[1], lanes)

    return lanes(like, number), emit


@intrinsic
def load(_: Any, array: Any, index: Any, like: Any) -> Any:
    """Return row `index` of a 2-D array, or the elements of a 1-D array from `index` on.

    A 2-D array must be contiguous, and its rows as wide as the vector.
    """
    lanes = Lanes(array.dtype, like.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, lanes)
        return builder.load(address, align=1, typ=context.get_value_type(lanes))

    return lanes(array, index, like), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector to where `load` would read it. The array must have its lane type."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector), 1)
        return context.get_dummy_value()

    return (types.none(array, index, vector), emit) if array.dtype == vector.dtype else None


@intrinsic
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Return `if_true` in the lanes where `mask` is set, else `if_false`. One may be a number."""
    lanes = if_true if isinstance(if_true, Lanes) else if_false

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choices = (
            _broadcast(context, builder, arguments[i], signature.args[i], lanes) for i in (1, 2)
        )
        return builder.select(arguments[0], *choices)

    return lanes(mask, if_true, if_false), emit


@intrinsic
def gated(_: Any, states: Any, number: Any) -> Any:
    """Return `number` where a state is on (-1), and 0 where it is off (0).

    For integers this is a single AND.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = _broadcast(context, builder, arguments[1], signature.args[1], states)
        if isinstance(states.dtype, types.Float):
            return builder.fmul(arguments[0], builder.fneg(numbers))
        return builder.and_(arguments[0], numbers)

    return states(states, number), emit


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    """Whether the mask is set in any lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(mask.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(mask), emit


@intrinsic
def as_floats(_: Any, vector: Any) -> Any:
    """Return the vector as float64. It must hold signed integers or float64."""
    floats = Lanes(types.float64, vector.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if vector == floats:
            return arguments[0]
        return builder.sitofp(arguments[0], context.get_value_type(floats))

    return floats(vector), emit


def _define_operator(operation: Callable[..., Any], on_integers: str, on_floats: str = "") -> None:
    """Give `Lanes` an operator.

    `on_integers` and `on_floats` name LLVM's instructions. For a comparison, `on_integers` is its
    symbol, and serves both types.
    """
    compares = not on_integers[0].isalpha()

    @type_callable(operation)
    def _(_: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            if isinstance(left, Lanes) and (right == left or isinstance(right, types.Number)):
                return Lanes(types.boolean, left.count) if compares else left
            return None

        return result

    @lower_builtin(operation, Lanes, Lanes)
    @lower_builtin(operation, Lanes, types.Number)
    def _(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = signature.args[0]
        right = _broadcast(context, builder, arguments[1], signature.args[1], lanes)
        floats = isinstance(lanes.dtype, types.Float)
        if compares:
            compare = builder.fcmp_ordered if floats else builder.icmp_signed
            return compare(on_integers, arguments[0], right)
        return getattr(builder, on_floats if floats else on_integers)(arguments[0], right)


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.iadd, "add", "fadd")
_define_operator(operator.sub, "sub", "fsub")
_define_operator(operator.isub, "sub", "fsub")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.truediv, "sdiv", "fdiv")
_define_operator(operator.and_, "and_")
_define_operator(operator.lt, "<")
_define_operator(operator.le, "<=")
_define_operator(operator.gt, ">")
