"""SIMD vectors for kernels: one lane for each replica of a net.

`Lanes` is a Numba type that holds an LLVM vector, which LLVM splits into whatever registers the
processor has. It adds, multiplies and compares lane by lane, with a plain number standing for
itself in every lane. Integers wrap. Numba needs the width at compile time, so kernels take a
tuple of zeros, from `blank`, whose type carries both the width and the lane type.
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
_CACHE_LINE = 64

# Callers leave out the first argument, the typing context, which a type checker cannot know.
intrinsic: Callable[[Any], Callable[..., Vector]] = extending.intrinsic


def blank(dtype: DTypeLike, width: int) -> tuple[Any, ...]:
    return tuple(np.zeros(width, dtype))


def aligned_zeros(rows: int, width: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array of rows of lanes, none of which straddles a cache line."""
    size = rows * width * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(rows, width)


class Lanes(types.Type):
    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype} x {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _spread(context: Any, builder: Any, value: Any, kind: types.Type, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), None)
    first = builder.insert_element(
        empty, context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)(0)
    )
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), lanes.count), None)
    return builder.shuffle_vector(first, empty, zeros)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    """Of `lanes.count` elements: a row of a 2-D array, or a stretch of a 1-D one."""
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
    """`number` in every lane of a vector like `like`, which may be a blank."""
    lanes = Lanes(like.dtype, like.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[1], signature.args[1], lanes)

    return lanes(like, number), emit


@intrinsic
def load(_: Any, array: Any, index: Any, like: Any) -> Any:
    """Row `index` of a 2-D array, or the elements from `index` on of a 1-D one."""
    lanes = Lanes(array.dtype, like.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, lanes)
        return builder.load(address, align=1, typ=context.get_value_type(lanes))

    return lanes(array, index, like), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector), 1)
        return context.get_dummy_value()

    return (types.none(array, index, vector), emit) if array.dtype == vector.dtype else None


@intrinsic
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    lanes = if_true if isinstance(if_true, Lanes) else if_false

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choices = (
            _spread(context, builder, arguments[i], signature.args[i], lanes) for i in (1, 2)
        )
        return builder.select(arguments[0], *choices)

    return lanes(mask, if_true, if_false), emit


@intrinsic
def gated(_: Any, states: Any, number: Any) -> Any:
    """`number` where a state is on (-1) and 0 where it is off (0): a single AND for integers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = _spread(context, builder, arguments[1], signature.args[1], states)
        if isinstance(states.dtype, types.Float):
            return builder.fmul(arguments[0], builder.fneg(numbers))
        return builder.and_(arguments[0], numbers)

    return states(states, number), emit


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(mask.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(mask), emit


@intrinsic
def as_floats(_: Any, vector: Any) -> Any:
    floats = Lanes(types.float64, vector.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if vector == floats:
            return arguments[0]
        return builder.sitofp(arguments[0], context.get_value_type(floats))

    return floats(vector), emit


def _define(operation: Callable[..., Any], on_integers: str, on_floats: str = "") -> None:
    """Give `Lanes` an operator, by LLVM's names for it or by the symbol of a comparison."""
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
        right = _spread(context, builder, arguments[1], signature.args[1], lanes)
        floats = isinstance(lanes.dtype, types.Float)
        if compares:
            compare = builder.fcmp_ordered if floats else builder.icmp_signed
            return compare(on_integers, arguments[0], right)
        return getattr(builder, on_floats if floats else on_integers)(arguments[0], right)


_define(operator.add, "add", "fadd")
_define(operator.iadd, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.isub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "sdiv", "fdiv")
_define(operator.and_, "and_")
_define(operator.lt, "<")
_define(operator.le, "<=")
_define(operator.gt, ">")
