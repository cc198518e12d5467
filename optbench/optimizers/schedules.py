"""Schedules: what the learning rate is multiplied by at each step."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from optbench.catalog import Catalog, Named, Parameter, declare

if TYPE_CHECKING:
    from numpy import ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Schedule(Named):
    """A function of the steps `t`, counted from 1, and of `T`, the steps in the whole budget."""


SCHEDULES: Catalog[Schedule] = Catalog("schedule")


def schedule(formula: str, **defaults: float | Parameter) -> Callable[[Callable[..., Any]], Schedule]:
    return lambda function: SCHEDULES.add(Schedule(function=function, parameters=declare(defaults), formula=formula))


@schedule("1")
def constant(t: ndarray, T: int) -> float:
    """The same rate throughout."""
    return 1.0


@schedule("1 − (t − 1)/T")
def linear(t: ndarray, T: int) -> ndarray:
    """Decay to zero at the end of the budget."""
    return 1 - (t - 1) / T
