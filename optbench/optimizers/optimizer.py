"""What an optimizer is, and the decorator that declares one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from optbench.catalog import Catalog, Named, Parameter, declare


@dataclass(frozen=True, eq=False, kw_only=True)
class Optimizer(Named):
    full_batch: bool = False  # ignores `batch_size`


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(Optimizer):
    """An optimizer that moves each coordinate by a formula of its gradient and its own state."""

    state: tuple[str, ...] = ()
    plain: bool = False  # the formula is w − lr·g, which the engine can apply without forming g


OPTIMIZERS: Catalog[Optimizer] = Catalog("optimizer")


def update_rule(
    *,
    state: Sequence[str] = (),
    formula: str = "",
    full_batch: bool = False,
    plain: bool = False,
    **defaults: float | Parameter,
) -> Callable[[Callable[..., Any]], Rule]:
    """Declare a function of one coordinate that returns its new weight, then its new state.

    Arguments are matched by name: `w`, `g`, the names in `state` (which start at zero), the parameters,
    and `t`, the step counted from 1. `lr` arrives with the schedule applied.
    """

    def register(function: Callable[..., Any]) -> Rule:
        rule = Rule(
            function=function,
            parameters=declare(defaults),
            formula=formula,
            full_batch=full_batch,
            state=tuple(state),
            plain=plain,
        )
        OPTIMIZERS.add(rule)
        return rule

    return register
