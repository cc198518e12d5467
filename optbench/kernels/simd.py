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
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, [builder.extract_element(args[0], cgutils.int32_t(i)) for i in range(4)])

    return types.UniTuple(types.float64, 4)(quad), build


@primitive
def load(typing: Any, pointer: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(builder, *args), align=8)

    return quad(pointer, types.intp), build


@primitive
def store(typing: Any, pointer: Any, offset: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(builder, args[0], args[1]), align=8)

    return types.void(pointer, types.intp, quad), build


@primitive
def load_tail(typing: Any, row: Any, width: Any, last: Any) -> Any:
    """The `width % 4` numbers that end a row, then `last`, then zeros. It reads nothing past the row."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row, width, last = args
        places = ir.VectorType(width.type, 4)([0, 1, 2, 3])
        left = _repeat(builder, builder.and_(width, width.type(3)))
        inside = builder.icmp_signed("<", places, left)
        rest = builder.select(builder.icmp_signed("==", places, left), _repeat(builder, last), _DOUBLES(None))
        values = [
            _address(builder, row, builder.and_(width, width.type(-4))),
            cgutils.int32_t(8),
            inside,
            rest,
        ]
        kind = ir.FunctionType(_DOUBLES, [value.type for value in values])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.masked.load.v4f64.p0"), values)

    return quad(row, types.intp, types.float64), build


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
