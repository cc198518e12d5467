"""Schedules: what the learning rate is multiplied by at each step."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from optbench.catalog import Catalog, Named, Parameter, count, positive

if TYPE_CHECKING:
    from numpy import ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Schedule(Named):
    """A function of the steps `t`, counted from 1, and of `T`, the steps in the whole budget.

    It may also take `per_epoch`, the steps in an epoch, and its parameters. Lengths are given in epochs.
    """

    follows_validation: bool = False  # the rate is multiplied by `factor` after each epoch with no new best
    grows_batch: bool = False  # the batch is multiplied by `factor` every `every` epochs


SCHEDULES: Catalog[Schedule] = Catalog("schedule")


def schedule(formula: str, **options: Any) -> Callable[[Callable[..., Any]], Schedule]:
    return SCHEDULES.declaring(Schedule, options | {"formula": formula})


def _share(default: float) -> Parameter:
    return Parameter(default, 0, 1)


def _half_cosine(progress: ndarray) -> Any:
    """From 1 at no progress to 0 at full."""
    import numpy as np

    return (1 + np.cos(np.pi * progress)) / 2


@schedule("1")
def constant() -> float:
    """The same rate throughout."""
    return 1.0


@schedule("1 − (t − 1)/T")
def linear(t: ndarray, T: int) -> ndarray:
    """Decay to zero at the end of the budget."""
    return 1 - (t - 1) / T


@schedule("1/t")
def inverse_time(t: ndarray) -> ndarray:
    """The classical rate for a strongly convex objective."""
    return 1 / t


@schedule("1/√t")
def inverse_sqrt(t: ndarray) -> ndarray:
    """The classical rate for a merely convex objective."""
    return t**-0.5


@schedule("factor^⌊epoch/every⌋", factor=_share(0.5), every=count(10))
def step(t: ndarray, per_epoch: int, factor: float, every: int) -> ndarray:
    """Cut the rate every few epochs."""
    return factor ** ((t - 1) // (every * per_epoch))


@schedule("× factor after each epoch with no new best validation loss", follows_validation=True, factor=_share(0.9))
def dev_decay() -> float:
    """Wilson et al. (2017): cut the rate when validation stalls."""
    return 1.0


@schedule("(1 + cos(π(t − 1)/T))/2")
def cosine(t: ndarray, T: int) -> Any:
    """Loshchilov and Hutter (2017): linger at the full rate, and again near zero."""
    return _half_cosine((t - 1) / T)


@schedule(
    "a cosine over `every` epochs, again and again, `growth` times longer each time", every=count(10), growth=count(1)
)
def warm_restarts(t: ndarray, per_epoch: int, every: int, growth: int) -> Any:
    """Loshchilov and Hutter (2017): anneal, then start again from the full rate."""
    import numpy as np

    length = every * per_epoch
    if growth == 1:
        return _half_cosine((t - 1) % length / length)
    starts = np.cumsum([0, *(length * float(growth) ** np.arange(2 + int(np.log(t[-1]) / np.log(growth))))])
    cycle = np.searchsorted(starts, t - 1, "right") - 1
    return _half_cosine((t - 1 - starts[cycle]) / np.diff(starts)[cycle])


@schedule("a triangle from `floor` to 1 and back, every `every` epochs", every=positive(10), floor=_share(0.1))
def cyclical(t: ndarray, per_epoch: int, every: float, floor: float) -> ndarray:
    """Smith (2017): sweep the rate up and down."""
    return 1 - (1 - floor) * abs(2 * ((t - 1) / (every * per_epoch) % 1) - 1)


@schedule("a cosine from 1/25 up to 1 over the share `rise` of the budget, then down to 1/250,000", rise=_share(0.3))
def one_cycle(t: ndarray, T: int, rise: float) -> Any:
    """Smith and Topin (2019), with torch's shape."""
    import numpy as np

    peak = max(rise * T, 1 + 1e-9)
    rising, falling = _half_cosine((t - 1) / (peak - 1)), _half_cosine((t - peak) / max(T - peak, 1e-9))
    return np.where(t <= peak, 1 - 0.96 * rising, 4e-6 + (1 - 4e-6) * falling)


@schedule(
    "1, while the batch grows × factor every `every` epochs",
    grows_batch=True,
    factor=Parameter(2.0, 1),
    every=count(10),
)
def batch_growth() -> float:
    """Smith et al. (2018): a larger batch quiets the noise as a lower rate would, in fewer steps."""
    return 1.0
