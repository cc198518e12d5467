"""Four doubles as one numba value, with + and *.

Rows are often only a few dozen numbers long. The automatic vectoriser spends as long entering and leaving such
a loop as inside it, and cannot keep a tile of sums in registers; with this type the kernels say what they mean.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from optbench.kernels.pointers import primitive

_DOUBLES = ir.VectorType(ir.DoubleType(), 4)
_INDICES = ir.VectorType(cgutils.int32_t, 4)


class _Quad(types.Type):
    def __init__(self) -> None:
        super().__init__("quad")


quad = _Quad()


@register_model(_Quad)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        return lambda left, right: quad if left == right == quad else None

    @lower_builtin(operation, _Quad, _Quad)
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, 4), ir.Undefined)
    first = builder.insert_element(empty, value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, _INDICES([0, 0, 0, 0]))


def _unpack(builder: Any, vector: Any) -> Any:
    return cgutils.pack_array(builder, [builder.extract_element(vector, cgutils.int32_t(i)) for i in range(4)])


def _keep_rolled(builder: Any) -> None:
    """Stop the loop around this from being unrolled: on short rows, its remainders cost more than that saves."""
    kind = ir.FunctionType(ir.VoidType(), [])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.sideeffect"), [], attrs=["convergent"])


def _address(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), _DOUBLES.as_pointer())


@primitive
def splat(typing: Any, value: Any) -> Any:
    return quad(types.float64), lambda context, builder, signature, args: _repeat(builder, args[0])


@primitive
def join(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        joined = _DOUBLES(ir.Undefined)
        for i, value in enumerate(args):
            joined = builder.insert_element(joined, value, cgutils.int32_t(i))
        return joined

    return quad(*[types.float64] * 4), build


@primitive
def parts(typing: Any, value: Any) -> Any:
    return types.UniTuple(types.float64, 4)(quad), lambda context, builder, signature, args: _unpack(builder, args[0])


@primitive
def load(typing: Any, pointer: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _keep_rolled(builder)
        return builder.load(_address(builder, *args), align=8)

    return quad(pointer, types.intp), build


@primitive
def store(typing: Any, pointer: Any, offset: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(builder, args[0], args[1]), align=8)

    return types.void(pointer, types.intp, quad), build


def _load_rest(builder: Any, kind: Any, pointer: Any, count: Any, others: Any) -> Any:
    """The `count % 4` items that follow the last whole four, and `others` beyond them. It reads nothing further."""
    left = _repeat(builder, builder.trunc(builder.and_(count, count.type(3)), cgutils.int32_t))
    start = builder.gep(pointer, [builder.and_(count, count.type(-4))])
    inside = builder.icmp_signed("<", _INDICES([0, 1, 2, 3]), left)
    fill = others(builder.icmp_signed("==", _INDICES([0, 1, 2, 3]), left))
    values = [builder.bitcast(start, kind.as_pointer()), cgutils.int32_t(4), inside, fill]
    signature = ir.FunctionType(kind, [value.type for value in values])
    name = f"llvm.masked.load.v4{kind.element.intrinsic_name}.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


@primitive
def load_tail(typing: Any, row: Any, width: Any, last: Any) -> Any:
    """The `width % 4` numbers that end a row, then `last`, then zeros."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        last = _repeat(builder, args[2])
        return _load_rest(
            builder, _DOUBLES, args[0], args[1], lambda first: builder.select(first, last, _DOUBLES(None))
        )

    return quad(row, types.intp, types.float64), build


@primitive
def tail_columns(typing: Any, columns: Any, size: Any, last: Any) -> Any:
    """The `size % 4` columns that end a sparse row, then `last` for the rest of four."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _unpack(builder, _load_rest(builder, _INDICES, args[0], args[1], lambda _: _repeat(builder, args[2])))

    return types.UniTuple(types.uint32, 4)(columns, types.intp, types.uint32), build


@primitive
def total(typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = builder.fadd(args[0], builder.shuffle_vector(args[0], args[0], _INDICES([2, 3, 0, 1])))
        return builder.fadd(*(builder.extract_element(halves, cgutils.int32_t(i)) for i in (0, 1)))

    return types.float64(quad), build


@primitive
def totals(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The `total` of each, in a third of the instructions."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def fold(left: Any, right: Any, first: list[int], second: list[int]) -> Any:
            return builder.fadd(*(builder.shuffle_vector(left, right, _INDICES(picks)) for picks in (first, second)))

        pairs = (fold(args[i], args[i + 1], [0, 4, 2, 6], [1, 5, 3, 7]) for i in (0, 2))
        return fold(next(pairs), next(pairs), [0, 1, 4, 5], [2, 3, 6, 7])

    return quad(quad, quad, quad, quad), build
