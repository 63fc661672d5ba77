"""Eight float32 values that compiled code treats as one, in a SIMD register.

The forest scores eight columns at once with these, the SVM eight rows, and NBSVM eight models. LLVM maps them
to whatever the processor has, and the results are the same everywhere.
"""

# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
import operator

from llvmlite import ir
from numba import types
from numba.core.cgutils import voidptr_t
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context, builder, signature, args):
    start = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(start, [args[1]]), _INTEGERS.as_pointer())


@intrinsic
def load(typing, array, start):
    """`array[start : start + LANES]`, from float32 or int32."""

    def build(context, builder, signature, args):
        bits = builder.load(_address(context, builder, signature, args), align=4)
        return (builder.sitofp if array.dtype == types.int32 else builder.bitcast)(bits, _FLOATS)

    return _lanes(array, types.intp), build


@intrinsic
def store(typing, array, start, values):
    """`array[start : start + LANES] = values`, into float32 or int32."""

    def build(context, builder, signature, args):
        bits = (builder.fptosi if array.dtype == types.int32 else builder.bitcast)(args[2], _INTEGERS)
        builder.store(bits, _address(context, builder, signature, args), align=4)

    return types.none(array, types.intp, _lanes), build


@intrinsic
def prefetch(typing, array, position):
    """Ask for an entry to be brought into the cache. It may lie outside the array."""

    def build(context, builder, signature, args):
        address = builder.bitcast(_address(context, builder, signature, args), voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [voidptr_t, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [voidptr_t], kind)
        builder.call(function, [address, word(0), word(3), word(1)])  # To read, for every level, as data.

    return types.none(array, types.intp), build


@intrinsic
def spread(typing, value):
    """One number in every lane."""

    def build(context, builder, signature, args):
        first = builder.insert_element(_FLOATS(None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    return _lanes(types.float32), build


@intrinsic
def where_greater(typing, left, right, then, otherwise):
    """`np.where(left > right, then, otherwise)`."""

    def build(context, builder, signature, args):
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return _lanes(_lanes, _lanes, _lanes, _lanes), build


@intrinsic
def is_zero(typing, values):
    """`not values.any()`."""

    def build(context, builder, signature, args):
        flags = builder.fcmp_ordered("!=", args[0], _FLOATS(None))
        return builder.icmp_unsigned("==", builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(LANES)(0))

    return types.boolean(_lanes), build


@intrinsic
def lowest_bit(typing, word):
    """The position of the lowest set bit."""

    def build(context, builder, signature, args):
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.uint64), build


def _define(python_operator, instruction):
    @intrinsic
    def apply(typing, left, right):
        return _lanes(_lanes, _lanes), lambda _, builder, __, args: getattr(builder, instruction)(*args)

    @overload(python_operator, jit_options={"forceinline": True, "no_cfunc_wrapper": True})
    def choose(left, right):
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
