"""A loss with its parameters, compiled: the one function that draws it, trains with it and scores it."""

import ctypes
import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numba import carray, types
from numpy.typing import ArrayLike

from optbench.kernels import vector_math  # noqa: F401 (installs the compiled exp)
from optbench.kernels.cache import callback
from optbench.kernels.fingerprint import revision
from optbench.kernels.pointers import DOUBLES
from optbench.problem.loss import LOSSES, Loss

VALUE, SLOPE, CURVATURE = range(3)

_SIGNATURE = types.void(DOUBLES, DOUBLES, DOUBLES, types.intp, types.intp, DOUBLES)
_from_python = cache(ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3, *[ctypes.c_ssize_t] * 2, ctypes.c_void_p))
# The compiler drops whatever the chosen derivative does not need.
_LOOP = """
def apply(scores, targets, out, size, outputs, constants):
    factor, own = constants[0], ({own})
    for i in range(size):
        out[i] = factor * formula(scores[i], targets[i], *own)[{order}]
"""
# A loss may leave out its curvature. The compiler knows the length of its result, and drops the other branch.
_CURVATURE_LOOP = """
def apply(scores, targets, out, size, outputs, constants):
    factor, own = constants[0], ({own})
    for i in range(size):
        f, y = scores[i], targets[i]
        result = formula(f, y, *own)
        if len(result) == 3:
            out[i] = factor * result[-1]
        else:
            step = 1e-6 * max(1.0, 1e-3 * abs(f))
            rise = formula(f + step, y, *own)[1] - formula(f - step, y, *own)[1]
            out[i] = factor * max(rise / (2 * step), {least})
"""
_LONE_SLOPE = """
def apply(score, target, constants):
    return constants[0] * formula(score, target, *({own}))[1]
"""
_JOINT = """
def apply(scores, targets, out, size, outputs, constants):
    shape, factor = (size // outputs, outputs), constants[0]
    formula(carray(scores, shape), carray(targets, shape), carray(out, shape), {order})
    for i in range(size):
        out[i] *= factor
"""


def _own_parameters(loss: Loss) -> tuple[str, ...]:
    return () if loss.kind == "joint" else loss.arguments[2:]


@cache
def _compile(loss: Loss, order: int | None, _revision: str) -> Any:
    own = "".join(f"constants[{i + 1}], " for i in range(len(_own_parameters(loss))))
    if order is None:
        return callback(
            _LONE_SLOPE.format(own=own), types.float64(types.float64, types.float64, DOUBLES), loss.function
        )
    loop = _JOINT if loss.kind == "joint" else _CURVATURE_LOOP if order == CURVATURE else _LOOP
    source = loop.format(own=own, order=order, least=0.0 if loss.convex else -1e308)
    return callback(source, _SIGNATURE, loss.function, carray=carray)


class CompiledLoss:
    def __init__(self, name: str, parameters: Mapping[str, float] | None = None) -> None:
        self.declared = LOSSES[name]
        self._revision = revision(self.declared)
        self.parameters = {**self.declared.defaults, **(parameters or {})}
        self.factor = self.parameters["scale"] / math.log(self.parameters.get("base", math.e))
        self.constants = np.array([self.factor, *(self.parameters[p] for p in _own_parameters(self.declared))])

    def address(self, order: int) -> int:
        """Of a C function (scores, targets, out, size, outputs, constants), for kernels to call."""
        return int(_compile(self.declared, order, self._revision).address)

    def lone_slope_address(self) -> int:
        """Of a C function (score, target, constants) -> slope."""
        return int(_compile(self.declared, None, self._revision).address)

    def values(self, scores: np.ndarray, targets: ArrayLike) -> np.ndarray:
        return self._apply(VALUE, scores, targets)

    def slopes(self, scores: np.ndarray, targets: ArrayLike) -> np.ndarray:
        return self._apply(SLOPE, scores, targets)

    def curvatures(self, scores: np.ndarray, targets: ArrayLike) -> np.ndarray:
        return self._apply(CURVATURE, scores, targets)

    def kinks(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        assert self.declared.kinks
        return self.declared.kinks(targets, *self.constants[1:])

    @property
    def never_reaches_zero(self) -> bool:
        """Whether ever larger margins keep paying, so that separable rows have no best weights."""
        return self.declared.kind != "residual" and bool(self.slopes(np.array([[50.0, 0.0]]), [1.0, -1.0])[0, 0] < 0)

    def _apply(self, order: int, scores: np.ndarray, targets: ArrayLike) -> np.ndarray:
        """The last axis of `scores` runs over a row's outputs; `targets` is broadcast to its shape."""
        scores = np.ascontiguousarray(scores, dtype=np.float64)
        targets, out = np.ascontiguousarray(targets, dtype=np.float64), np.empty(scores.shape)
        if targets.shape != scores.shape:
            targets, given = np.empty(scores.shape), targets
            targets[:] = given
        pointers = scores.ctypes.data, targets.ctypes.data, out.ctypes.data
        _from_python(self.address(order))(*pointers, scores.size, scores.shape[-1], self.constants.ctypes.data)
        return out
