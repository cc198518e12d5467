"""What a loss is, and the decorator that declares one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from optbench.catalog import Catalog, Named, Parameter


@dataclass(frozen=True, eq=False, kw_only=True)
class Loss(Named):
    """A function of a score `f` and a target `y` that returns its value and its derivatives in `f`."""

    # Of the margin fy, for classifiers; of the residual f − y, for any model; or of all of a row's class scores.
    kind: Literal["margin", "residual", "joint"] = "margin"
    convex: bool = True
    smooth: bool = True
    bounds_zero_one: bool = False  # on labels ±1, with default parameters
    squashed: bool = False  # the formula's f is tanh(score)
    trainable: bool = True  # by gradient
    degenerate: bool = False  # zero weights minimise it, so runs are judged by their accuracy
    # (y, *parameters) -> the two scores between which it is zero, if it is linear on either side.
    kinks: Callable[..., tuple[Any, Any]] | None = None
    probability: Callable[[Any], Any] | None = None  # of the positive class, from an array of scores


LOSSES: Catalog[Loss] = Catalog("loss")


def loss(*, logarithmic: bool = False, **options: Any) -> Callable[[Callable[..., Any]], Loss]:
    """Declare `function(f, y, *parameters) -> (value, slope, curvature)` as a loss. It may not be negative.

    Options that name a field of `Loss` set it; the others are its parameters, with defaults. Every loss takes
    `scale`. A `logarithmic` one is written with natural logarithms, and takes `base`.
    """
    base = {"base": Parameter(2.0, 1)} if logarithmic else {}
    return LOSSES.declaring(Loss, options | base | {"scale": 1.0})
