"""Find a plugin's mistakes before any work starts."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from optbench.catalog import Named
from optbench.config.experiment import Entry, Experiment
from optbench.errors import InputError
from optbench.optimizers import OPTIMIZERS, SCHEDULES
from optbench.optimizers.compiled import compile_rule
from optbench.optimizers.optimizer import Rule, Solver
from optbench.plugins.blame import compiling, explained, fault, place
from optbench.plugins.loss_claims import check_claims
from optbench.problem.compiled import CURVATURE, SLOPE, VALUE, CompiledLoss
from optbench.problem.loss import LOSSES, Loss


def check(item: Named, parameters: Mapping[str, float] | None = None, alias: str = "") -> None:
    """Compile a rule or a loss, and test what a loss claims at these `parameters`. Its catalog may use an `alias`."""
    if isinstance(item, Loss):
        _check_loss(item, parameters, alias or item.name)
    elif isinstance(item, Rule):
        _check_rule(item)
    else:
        _check_solver(item)


def check_plugins_in(experiment: Experiment) -> None:
    """Check them as they are now, and with the config's settings. Those of a notebook were never loaded."""
    for choice in dict.fromkeys(problem.loss for problem in experiment.problems):
        if not LOSSES[choice.name].built_in:
            check(LOSSES[choice.name], dict(choice.parameters))
    for entry in experiment.entries:
        if not (optimizer := OPTIMIZERS[entry.name]).built_in:
            check(optimizer)
            if isinstance(optimizer, Solver) and optimizer.scheduled:
                _check_schedules(entry, experiment)


def _check_schedules(entry: Entry, experiment: Experiment) -> None:
    """A solver never sees the validation rows."""
    for problem in experiment.problems:
        choices: Any = entry.space.get("schedule", (entry.fixed.get("schedule", problem.training.schedule),))
        for name in (choice.name for choice in choices if SCHEDULES[choice.name].follows_validation):
            where = experiment.locate("optimizer")
            raise InputError(f"{where}: {entry.label} cannot follow {name}. Give that entry another schedule.")


def _check_rule(rule: Rule) -> None:
    for key in ("state", "totals"):
        names = getattr(rule, key)
        if not isinstance(names, list | tuple) or not all(str(name).isidentifier() for name in names):
            raise fault(rule, f'needs a list of argument names for {key}, such as {key}=["velocity"].')
    if "lr" not in rule.parameters:
        raise fault(rule, "declares no rate. Give its decorator a default, such as lr=0.01.")
    if rule.reports not in (None, *rule.state):
        raise fault(rule, f'reports "{rule.reports}", which is not in its state.')
    arrays = ("w", "g", "penalised", *rule.state) if rule.whole else ()
    given = [np.ones(3) if name in arrays else np.float64(rule.defaults.get(name, 1)) for name in rule.arguments]
    wanted = [*rule.totals] if rule.whole else ["w", *rule.state, *rule.totals]
    advice = f"Return {', '.join(wanted)}." if wanted else "Change w in place, and return nothing."
    _check_count(rule, given, {len(wanted)}, advice)
    with compiling(rule):
        compile_rule(rule)


def _check_loss(loss: Loss, parameters: Mapping[str, float] | None, listed_as: str) -> None:
    if loss.kind not in ("margin", "residual"):
        raise fault(loss, f'has kind "{loss.kind}". Choose "margin" (of f·y) or "residual" (of f − y).')
    own = list(loss.arguments[2:])
    for name in own:
        if name not in loss.parameters or name in ("scale", "base"):
            raise fault(loss, f'takes "{name}", which is no parameter of its own. Declare one, such as width=1.0.')
    given = np.array([0.3, 1.0, *(loss.defaults[name] for name in own)])
    _check_count(loss, list(given), {2, 3}, "Return (value, slope) or (value, slope, curvature).")
    compiled = CompiledLoss(listed_as, parameters)
    with compiling(loss):
        for order in (VALUE, SLOPE, CURVATURE):
            compiled.address(order)
    check_claims(compiled)


def _check_solver(solver: Named) -> None:
    if not inspect.isgeneratorfunction(solver.function):
        raise fault(solver, "yields nothing. Yield Progress(passes, weights) about once a pass.")
    try:
        inspect.signature(solver.function).bind(None, **solver.defaults)
    except TypeError as error:
        raise fault(solver, f"must take a task, then the parameters that it declares: {error}.") from error


def _check_count(item: Named, given: list[Any], allowed: set[int], advice: str) -> None:
    """Call it as plain Python, where mistakes are clearer. Compiled, a domain error would only give NaN."""
    count = min(allowed)
    with explained(place(item)), suppress(ArithmeticError, ValueError), np.errstate(all="ignore"):
        result = item(*given)
        count = 0 if result is None else len(result) if isinstance(result, tuple) else 1
    if count not in allowed:
        raise fault(item, f"returns {count} value{'s' * (count != 1)}. {advice}")
