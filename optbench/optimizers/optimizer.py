"""What an optimizer is, and the decorators that declare one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from optbench.catalog import Catalog, Named
from optbench.optimizers.needs import GRADIENT, Need, Traits

if TYPE_CHECKING:
    from numpy import ndarray

    from optbench.problem.objective import Objective
    from optbench.training.settings import Training


@dataclass(frozen=True, eq=False, kw_only=True)
class Optimizer(Named):
    batch: Literal["full", 1] | None = None  # what it uses whatever `batch_size` says
    tuned: bool = True  # false if it sets its own step: its `lr` is then searched only on request
    needs: Sequence[Need] = (GRADIENT,)
    decays: Sequence[str] = ("weight_decay",)  # parameters that shrink the weights outside the objective
    caveat: str = ""  # shown beside its results

    def lacks(self, problem: Traits) -> str:
        """Why it cannot solve the problem; empty if it can."""
        missing = [need.what for need in self.needs if not need.met(problem)]
        return f"{self.name} needs {' and '.join(missing)}" if missing else ""

    def remark(self, parameters: Mapping[str, float]) -> str:
        decays = [name for name in self.decays if parameters.get(name)]
        other = [f"minimises another objective, through {decays[0]}"] if decays else []
        return "; ".join(filter(None, [*other, self.caveat]))


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(Optimizer):
    """An optimizer that moves the weights by a formula of each batch's gradient and its own state."""

    state: Sequence[str] = ()  # a number for each weight
    totals: Sequence[str] = ()  # a number for the whole run
    reports: str | None = None  # the state that is the model, if `w` is only where gradients are taken
    whole: bool = False  # the function takes arrays, not one coordinate
    plain: bool = False  # the formula is w − rate·g, which the engine can apply without forming g
    proximal: bool = False  # g leaves out the penalties, which the rule applies itself
    # "exact": a zero gradient changes nothing, so such coordinates may be skipped. "touched": by definition
    # the rule moves only the features that are non-zero in the batch.
    sparse: Literal["exact", "touched"] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Solver(Optimizer):
    """An optimizer with a loop of its own: `function(task, **parameters)` yields its `Progress`."""

    budgeted: bool = True  # it is stopped when its passes reach the epochs
    scheduled: bool = False  # it follows `training.schedule`


class Task(NamedTuple):
    objective: Objective
    training: Training
    seed: int
    stop: ndarray  # a long kernel should return once this one byte is set


class Progress(NamedTuple):
    passes: float  # in all so far, where a pass is a gradient on every row
    weights: ndarray
    converged: bool = False  # by a measure of optimality; the run ends here
    rate: float | None = None  # the step, if the solver chose it


OPTIMIZERS: Catalog[Optimizer] = Catalog("optimizer")


def update_rule(**options: Any) -> Callable[[Callable[..., Any]], Rule]:
    """Declare a function of one coordinate that returns its new weight, its new `state`, then its new `totals`.

    Arguments are matched by name: `w`; `g`, which includes the penalties; the state and totals, which start at
    zero; the parameters, where `lr` has the schedule applied; and any of `t` (the step, from 1), `l1`, `l2`,
    `penalised` (0 for an intercept, else 1), `low`, `high` and `loss` (the batch's objective). A declared
    `weight_decay` that the function does not take is added to l2, as in torch.

    Options that name a field of `Rule` set it; the others are its parameters, with defaults.
    """
    return OPTIMIZERS.declaring(Rule, options)


def vector_rule(**options: Any) -> Callable[[Callable[..., Any]], Rule]:
    """Like `update_rule`, but `w`, `g` and the state are arrays to change in place. It returns its new `totals`."""
    return OPTIMIZERS.declaring(Rule, options | {"whole": True})


def solver(**options: Any) -> Callable[[Callable[..., Any]], Solver]:
    """Declare a generator of `Progress` as an optimizer. It should yield about once a pass."""
    return OPTIMIZERS.declaring(Solver, {"tuned": False} | options)
