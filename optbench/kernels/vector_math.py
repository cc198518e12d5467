"""Compiled versions of `elementary`. They are branch-free polynomials, so a loop over them vectorises.

Both are accurate to a few units in the last place. Importing this module installs them.
"""

from typing import Any

from numba import types
from numba.extending import overload, register_jitable

from optbench.kernels import elementary
from optbench.kernels.pointers import primitive

# No reassociation: it would undo the rounding trick and the two-part logarithm.
_EXACT: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy", "forceinline": True}
_LOG2_E = 1.4426950408889634
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# Adding 1.5·2⁵² rounds to a whole number k, and the 1022 leaves the exponent field of 2^(k−1) in the low bits.
_ROUNDER = 1.5 * 2.0**52 + 1022


@primitive
def _low_bits_as_exponent(typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], context.get_value_type(types.int64))
        return builder.bitcast(builder.shl(bits, bits.type(52)), args[0].type)

    return types.float64(types.float64), build


@overload(elementary.exp, jit_options=_EXACT)
def _exp(x: Any) -> Any:
    def exp(x: Any) -> Any:
        rounded = x * _LOG2_E + _ROUNDER
        k = rounded - _ROUNDER
        r = x - k * _LN2_HIGH - k * _LN2_LOW
        r2 = r * r
        r4 = r2 * r2
        # Taylor's series of 2e^r to r¹³, grouped (Estrin) so that one lone call does not wait on a long chain.
        low = (2 + 2 * r) + r2 * (1 + r * (1 / 3))
        middle = (1 / 12 + r * (1 / 60)) + r2 * (1 / 360 + r * (1 / 2520))
        high = (1 / 20160 + r * (1 / 181440)) + r2 * (1 / 1814400 + r * (1 / 19958400))
        top = 1 / 239500800 + r * (1 / 3113510400)
        value = ((low + r4 * middle) + (r4 * r4) * (high + r4 * top)) * _low_bits_as_exponent(rounded)
        value = 0.0 if x < -707 else value
        return x * 1e308 if x > 709.8 else value

    return exp


@overload(elementary.log1p_unit, jit_options=_EXACT)
def _log1p_unit(x: Any) -> Any:
    def log1p_unit(x: Any) -> Any:
        # log(1 + x) = 2·atanh(s), or log 2 + 2·atanh(s) about the other end; either way |s| < 0.18.
        upper = x > 0.42
        s = (x - 1.0 if upper else x) / (x + (3.0 if upper else 2.0))
        u = s * s
        series = 2 / 13 + u * (2 / 15 + u * (2 / 17 + u * (2 / 19 + u * (2 / 21))))
        series = 2 + u * (2 / 3 + u * (2 / 5 + u * (2 / 7 + u * (2 / 9 + u * (2 / 11 + u * series)))))
        return s * series + (0.6931471805599453 if upper else 0.0)

    return log1p_unit


register_jitable(**_EXACT)(elementary.softplus)
