"""Operations on `Lanes` that hold one point each, to measure several distances at once."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from nnopt.runtime.lanes import Lanes, intrinsic

_INDEX = ir.IntType(32)


def _shuffle(builder: Any, first: Any, second: Any, lanes: range) -> Any:
    """Emit these lanes of two vectors, which are numbered as if they were joined."""
    mask = ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, mask)


@intrinsic
def gather_pairs(_: Any, pairs: Any, rows: Any) -> Any:
    """Return the two columns of a contiguous (n, 2) float32 array, at a tuple of unsigned `rows`.

    Each row takes one 64-bit load, which is what makes this faster than a gather for each column.
    """
    lanes = Lanes(types.float32, rows.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(pairs)(context, builder, arguments[0])
        words = builder.bitcast(array.data, ir.DoubleType().as_pointer())
        both = ir.Constant(ir.VectorType(ir.DoubleType(), rows.count), None)
        for lane, row in enumerate(cgutils.unpack_tuple(builder, arguments[1])):
            index = context.cast(builder, row, rows.dtype, types.intp)
            if context.enable_boundscheck:
                length = builder.extract_value(array.shape, 0)
                cgutils.do_boundscheck(context, builder, index, length)
            word = builder.load(builder.gep(words, [index]), align=4)
            both = builder.insert_element(both, word, _INDEX(lane))
        both = builder.bitcast(both, ir.VectorType(ir.FloatType(), 2 * rows.count))
        columns = [_shuffle(builder, both, both, range(i, 2 * rows.count, 2)) for i in (0, 1)]
        return context.make_tuple(builder, signature.return_type, columns)

    fits = pairs.dtype == types.float32 and pairs.ndim == 2 and pairs.layout == "C"
    return (types.UniTuple(lanes, 2)(pairs, rows), emit) if fits else None


@intrinsic
def square_roots(_: Any, vector: Any) -> Any:
    """Return the square root of each lane of a vector of floats."""
    name = f"llvm.sqrt.v{vector.count}f{vector.dtype.bitwidth}"

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [arguments[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return vector(vector), emit


@intrinsic
def lane_of(_: Any, vector: Any, lane: Any) -> Any:
    """Return what one lane of a vector or a mask holds."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return vector.dtype(vector, lane), emit


@intrinsic
def lowest_lane(_: Any, vector: Any) -> Any:
    """Return the first lane that holds the least of some floats.

    The number of lanes must be a power of two. With NaN among them, it is any lane.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        least, count = arguments[0], vector.count
        for level in range(count.bit_length() - 1):
            turned = _shuffle(builder, least, least, range(1 << level, count + (1 << level)))
            least = builder.select(builder.fcmp_ordered("<", turned, least), turned, least)
        mask = builder.fcmp_unordered("==", arguments[0], least)
        bits = builder.zext(builder.bitcast(mask, ir.IntType(count)), ir.IntType(64))
        bits = builder.or_(bits, bits.type(1 << count - 1))
        return builder.cttz(bits, cgutils.true_bit)

    return types.uint64(vector), emit
