"""What an optimizer is, and the decorator that declares one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from optbench.catalog import Catalog, Named, Parameter, declare

if TYPE_CHECKING:
    from numpy import ndarray

    from optbench.problem.objective import Objective
    from optbench.training.settings import Training


@dataclass(frozen=True, eq=False, kw_only=True)
class Optimizer(Named):
    full_batch: bool = False  # ignores `batch_size`


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(Optimizer):
    """An optimizer that moves each coordinate by a formula of its gradient and its own state."""

    state: tuple[str, ...] = ()
    plain: bool = False  # the formula is w − lr·g, which the engine can apply without forming g


@dataclass(frozen=True, eq=False, kw_only=True)
class Solver(Optimizer):
    """An optimizer with a loop of its own: `function(task, **parameters)` yields its `Progress`."""

    budgeted: bool = True  # it is stopped when its passes reach the epochs


class Task(NamedTuple):
    objective: Objective
    training: Training
    seed: int
    stop: ndarray  # a long kernel should return once this one byte is set


class Progress(NamedTuple):
    passes: float  # in all so far, where a pass is a gradient on every row
    weights: ndarray
    converged: bool = False  # by a measure of optimality; the run ends here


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


def solver(
    *, formula: str = "", full_batch: bool = False, budgeted: bool = True, **defaults: float | Parameter
) -> Callable[[Callable[..., Any]], Optimizer]:
    """Declare a generator of `Progress` as an optimizer. It should yield about once a pass."""
    return lambda function: OPTIMIZERS.add(
        Solver(
            function=function, parameters=declare(defaults), formula=formula, full_batch=full_batch, budgeted=budgeted
        )
    )
