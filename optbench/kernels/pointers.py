"""Raw pointers for kernels: indexing one costs no reference count and no check for negative indices."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

DOUBLES = types.CPointer(types.float64)


def primitive(function: Any) -> Any:
    """numba's `intrinsic`, which hides from type checkers that callers omit the first argument."""
    return intrinsic(function)


@primitive
def at(typing: Any, source: Any, offset: Any) -> Any:
    """A pointer `offset` elements into a contiguous array, or past another pointer."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        is_array = isinstance(source, types.Array)
        base = context.make_array(source)(context, builder, args[0]).data if is_array else args[0]
        return builder.gep(base, [context.cast(builder, args[1], offset, types.intp)])

    return types.CPointer(source.dtype)(source, offset), build


@primitive
def prefetch(typing: Any, pointer: Any) -> Any:
    """Start to load a cache line. Any address is safe."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep, data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        builder.call(function, [builder.bitcast(args[0], cgutils.voidptr_t), read, keep, data])

    return types.void(pointer), build


@primitive
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at `address` with a tuple of arguments of exactly its types."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _call(builder, ir.VoidType(), *args)

    return types.void(address, arguments), build


@primitive
def evaluate(typing: Any, address: Any, arguments: Any) -> Any:
    """The same, for a function that returns a double."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, ir.DoubleType(), *args)

    return types.float64(address, arguments), build


def _call(builder: Any, result: Any, address: Any, arguments: Any) -> Any:
    values = cgutils.unpack_tuple(builder, arguments)
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), values)


@primitive
def as_it_stands(typing: Any, value: Any) -> Any:
    """The same number, which the compiler may not regroup with later arithmetic."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.arithmetic.fence.f64"), args)

    return types.float64(types.float64), build


@primitive
def copy(typing: Any, target: Any, source: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, *args, 8)

    return types.void(DOUBLES, DOUBLES, types.intp), build


@primitive
def is_set(typing: Any, flag: Any) -> Any:
    """Read a one-byte flag that another thread may set; a plain read would be hoisted out of its loop."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(flag)(context, builder, args[0]).data
        return cgutils.is_true(builder, builder.load_atomic(data, "monotonic", 1))

    return types.boolean(flag), build
