"""What a config's figures need beyond the usual tables: counts of steps, and weights along the way."""

from dataclasses import replace

import numpy as np

from optbench.config.experiment import Experiment
from optbench.errors import InputError
from optbench.experiment.contest import Contest
from optbench.experiment.observer import Observer
from optbench.experiment.posing import Posed
from optbench.optimizers import OPTIMIZERS, Rule
from optbench.problem import LOSSES
from optbench.training.driver import CURVE_POINTS, Trace
from optbench.training.pace import Pace

MOST_NUMBERS = 10**7  # in all the paths of an experiment: 80 MB


def check_figures(experiment: Experiment, posed: dict[str, Posed], observer: Observer) -> None:
    def refuse(reason: str) -> InputError:
        return InputError(f"{experiment.locate('figures')}: {reason}")

    for figure in experiment.figures:
        if not figure.over_time and not any(figure.against in spec.varied for spec in experiment.problems):
            observer.notice(f"{figure.against} has no list of values, so {figure.stem} is not drawn.")
        for part in ("validation", "test"):
            wanted = [name for name in figure.show if name.startswith(part)]
            if wanted and all(getattr(each.dataset, part) is None for each in posed.values()):
                observer.notice(f"There are no {part} rows, so no figure shows {', '.join(wanted)}.")
        for label, each in posed.items() if figure.needs_weights else ():
            count = path_width(each)
            if figure.reference != "optimum" and len(figure.reference) != count:
                given = len(figure.reference)
                raise refuse(f"{label} has {count} weights, and the reference {given}. Give one for each, or optimum.")
            if figure.reference == "optimum" and figure.show != ("weights",) and not LOSSES[each.key.loss.name].convex:
                raise refuse(f"{label} is not convex, so its optimum is unknown. Give the reference as numbers.")
    if any(figure.needs_weights for figure in experiment.figures):
        points = sum(
            (min(spec.training.epochs, CURVE_POINTS) + 1) * path_width(posed[spec.label])
            for spec in experiment.problems
        )
        if (numbers := points * len(experiment.entries) * len(experiment.seeds)) > MOST_NUMBERS:
            raise refuse(
                f"the weights of these runs over time are {numbers:,} numbers, and the limit is {MOST_NUMBERS:,}. "
                "Use fewer seeds, entries or features, or show gap."
            )


def path_width(posed: Posed) -> int:
    outputs, columns = posed.objective.shape
    return outputs * (columns - 1)


def without_intercept(weights: np.ndarray) -> np.ndarray:
    """(..., outputs, features + 1) becomes (..., outputs × features)."""
    return weights[..., :-1].reshape(*weights.shape[:-2], weights.shape[-2] * (weights.shape[-1] - 1))


def weight_names(posed: Posed) -> list[str]:
    features = list(posed.dataset.preparation.features)
    if path_width(posed) == len(features):
        return features
    return [f"{feature} ({name})" for name in posed.dataset.classes for feature in features]


def steps_taken(contest: Contest, trace: Trace) -> np.ndarray:
    """The updates made by each checkpoint. A solver's are of its own kind, and are not counted."""
    if not isinstance(OPTIMIZERS[contest.entry.name], Rule):
        return np.full(len(trace.epochs), np.nan)
    budgets = (replace(contest.training, epochs=int(epoch)) for epoch in trace.epochs)
    return np.array([Pace(budget, contest.tuner.rows).steps for budget in budgets], float)
