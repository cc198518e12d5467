"""The optimizers, one family a file, and the schedules. Importing this does not load numba."""

from importlib import import_module

from optbench.optimizers.optimizer import OPTIMIZERS, Optimizer, Rule
from optbench.optimizers.schedules import SCHEDULES, Schedule

# The order of the families is the order of `optbench list`, and fixes each optimizer's colour.
for _family in ("descent", "adaptive", "adam", "signs", "tuning_free", "incremental", "batch"):
    import_module(f"{__name__}.{_family}")

__all__ = ["OPTIMIZERS", "SCHEDULES", "Optimizer", "Rule", "Schedule"]
