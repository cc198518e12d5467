"""What a loss is, and the decorator that declares one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from optbench.catalog import Catalog, Named, Parameter, declare


@dataclass(frozen=True, eq=False, kw_only=True)
class Loss(Named):
    """A function of a score `f` and a target `y` that returns its value and its derivatives in `f`."""

    kind: Literal["margin", "residual"]  # of fy, for classifiers alone; or of f − y, for any model
    convex: bool
    smooth: bool
    bounds_zero_one: bool  # on labels ±1, with default parameters
    squashed: bool  # the formula's f is tanh(score)
    trainable: bool
    kinks: Callable[..., tuple[Any, Any]] | None
    probability_scale: float | None  # c, if the loss is least where sigmoid(c · score) is the positive class's chance


LOSSES: Catalog[Loss] = Catalog("loss")


def loss(
    *,
    kind: Literal["margin", "residual"],
    formula: str = "",
    convex: bool = True,
    smooth: bool = True,
    bounds_zero_one: bool = False,
    squashed: bool = False,
    trainable: bool = True,
    kinks: Callable[..., tuple[Any, Any]] | None = None,
    logarithmic: bool = False,
    probability_scale: float | None = None,
    **defaults: float | Parameter,
) -> Callable[[Callable[..., Any]], Loss]:
    """Declare `function(f, y, *parameters) -> (value, slope, curvature)` as a loss.

    Every loss takes `scale`. A `logarithmic` one is written with natural logarithms, and takes `base`.
    A loss that is zero between two scores and linear on either side gives them as `kinks(y, *parameters)`,
    which lets its optimum be certified.
    """
    common: dict[str, float | Parameter] = {"base": Parameter(2.0, 1)} if logarithmic else {}

    def register(function: Callable[..., Any]) -> Loss:
        return LOSSES.add(
            Loss(
                function=function,
                parameters=declare({**defaults, **common, "scale": 1.0}),
                formula=formula,
                kind=kind,
                convex=convex,
                smooth=smooth,
                bounds_zero_one=bounds_zero_one,
                squashed=squashed,
                trainable=trainable,
                kinks=kinks,
                probability_scale=probability_scale,
            )
        )

    return register
