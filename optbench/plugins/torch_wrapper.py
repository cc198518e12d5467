"""Declare a `torch.optim.Optimizer` class as an optimizer."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import fields
from importlib.util import find_spec
from typing import Any

from optbench.catalog import Parameter, count, declare
from optbench.errors import InputError
from optbench.optimizers.optimizer import Progress, Solver, Task, solver
from optbench.plugins.blame import NEEDS_TORCH
from optbench.training.settings import Training

CAVEAT = "runs through torch, so its times are slower"
_RESERVED = {"name", "label", *(field.name for kind in (Solver, Training) for field in fields(kind))}


def torch_optimizer(kind: type, name: str | None = None, **options: Any) -> Solver:
    """Add a torch optimizer, by default under the name `torch_<class>`.

    `options` replace the class's defaults. Its numeric arguments become parameters that a config can set or
    search, with `betas` as `beta1` and `beta2`; the others are fixed.
    """
    if find_spec("torch") is None:
        raise InputError(NEEDS_TORCH)
    import torch

    from optbench.plugins.torch_training import rehearse, train

    if not (isinstance(kind, type) and issubclass(kind, torch.optim.Optimizer)):
        raise InputError("torch_optimizer takes a class, such as torch.optim.RAdam, and not an instance or a name.")
    parameters = _parameters(kind, options)
    fixed = {key: value for key, value in options.items() if key not in parameters}

    def build(groups: list[dict[str, Any]], setting: Mapping[str, float]) -> Any:
        given = {key: int(value) if parameters[key].whole else value for key, value in setting.items()}
        betas = {"betas": (given.pop("beta1"), given.pop("beta2"))} if _betas(kind, options) else {}
        return kind(groups, **fixed | given | betas)

    def steps(task: Task, **setting: float) -> Iterator[Progress]:
        yield from train(task, setting, build)

    rehearse({key: each.default for key, each in parameters.items()}, build)
    # It stands for the caller's line: in messages, and in telling a plugin from what is built in.
    caller = inspect.stack(0)[1]
    steps.__code__ = steps.__code__.replace(co_filename=caller.filename, co_firstlineno=caller.lineno)
    steps.__name__, steps.__module__ = name or f"torch_{kind.__name__.lower()}", kind.__module__
    steps.__doc__ = f"{kind.__name__}, run through torch."
    return solver(tuned=True, scheduled=True, caveat=CAVEAT, **parameters)(steps)


def _defaults(kind: type, options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: each.default for name, each in inspect.signature(kind).parameters.items()} | dict(options)


def _betas(kind: type, options: Mapping[str, Any]) -> dict[str, float]:
    betas = _defaults(kind, options).get("betas")
    return {"beta1": betas[0], "beta2": betas[1]} if isinstance(betas, tuple | list) and len(betas) == 2 else {}


def _parameters(kind: type, options: Mapping[str, Any]) -> dict[str, Parameter]:
    numbers = {
        name: value
        for name, value in (_betas(kind, options) | _defaults(kind, options)).items()
        if isinstance(value, int | float | Parameter) and not isinstance(value, bool) and name not in _RESERVED
    }
    parameters = declare({"lr": 1e-3} | numbers)
    for name, argument in inspect.signature(kind).parameters.items():
        if name in parameters and argument.annotation in (int, "int"):
            parameters[name] = count(int(parameters[name].default), least=0)
    # A class may give a familiar name another range.
    return {name: each if each.allows(each.default) else Parameter(each.default) for name, each in parameters.items()}
