"""Tuned, statistically honest comparisons of losses and optimizers on linear models."""

from importlib import import_module

__version__ = "0.1.0"

TYPE_CHECKING = False  # type checkers know this name; importing it from typing takes time
if TYPE_CHECKING:
    from optbench.api import Result as Result
    from optbench.api import run as run
    from optbench.catalog import Parameter as Parameter
    from optbench.errors import InputError as InputError
    from optbench.optimizers.optimizer import Progress as Progress
    from optbench.optimizers.optimizer import Task as Task
    from optbench.optimizers.optimizer import solver as solver
    from optbench.optimizers.optimizer import update_rule as update_rule
    from optbench.optimizers.optimizer import vector_rule as vector_rule
    from optbench.plugins.torch_wrapper import torch_optimizer as torch_optimizer
    from optbench.problem.loss import loss as loss
else:
    # Each name is imported on first use, so that the command line starts quickly.
    _HOMES = {
        **dict.fromkeys(["run", "Result"], "api"),
        **dict.fromkeys(["update_rule", "vector_rule", "solver", "Progress", "Task"], "optimizers.optimizer"),
        "loss": "problem.loss",
        "torch_optimizer": "plugins.torch_wrapper",
        "Parameter": "catalog",
        "InputError": "errors",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]
