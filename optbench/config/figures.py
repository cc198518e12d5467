"""The `figures` key: pictures that a config asks for, beside the usual ones."""

from collections.abc import Sequence
from typing import Any

from optbench.config.convert import read_section
from optbench.config.experiment import ProblemSpec
from optbench.config.grid import items
from optbench.config.node import Node
from optbench.config.schema import Figure, ModelSection, TrainingSection
from optbench.data.spec import DatasetSpec
from optbench.errors import suggestion
from optbench.problem import LOSSES

_OVER_TIME = ("gap", "objective", "validation_loss", "weights", "angle", "distance")
_AT_THE_END = ("gap", "objective", "validation_loss", "passes", "seconds", "lr")
_SCORES = {"classification": ("error", "accuracy", "auc", "f1"), "regression": ("rmse", "mae", "r2")}


def read_figures(node: Node, problems: Sequence[ProblemSpec]) -> tuple[Figure, ...]:
    figures: dict[str, Figure] = {}
    for item in items(node) if node.value != [] else ():
        figure = read_section(Figure, item, "figure")
        _check(figure, item, problems)
        if figure.stem in figures:
            raise item.error(f"two figures would be called {figure.stem}. Change one, or remove it.")
        figures[figure.stem] = figure
    return tuple(figures.values())


def _check(figure: Figure, node: Node, problems: Sequence[ProblemSpec]) -> None:
    if not figure.over_time:
        _check_sweep(figure.against, node.find(["against"]), problems)
    scores = dict.fromkeys(score for problem in problems for score in _SCORES[problem.model.task])
    final = [*_AT_THE_END, *(f"{part}_{score}" for part in ("train", "validation", "test") for score in scores)]
    known = _OVER_TIME if figure.over_time else final
    for name in figure.show:
        if name not in known:
            advice = suggestion(name, known)
            if name in (*_OVER_TIME, *final):
                advice = f"Set against to {'a key that has a list of values' if figure.over_time else 'passes'}."
            raise node.find(["show"]).error(f'cannot show "{name}" against {figure.against}. {advice}')
    if figure.lines == "metric" and figure.over_time:
        raise node.find(["lines"]).error("lines: metric needs a swept key in against. Use optimizer or loss.")


def _check_sweep(key: str, node: Node, problems: Sequence[ProblemSpec]) -> None:
    """A key with one value passes, so that an override can narrow a sweep."""
    fields: dict[str, Any] = {
        "dataset": DatasetSpec.model_fields,
        "model": ModelSection.model_fields,
        "training": TrainingSection.model_fields,
        "loss": [name for problem in problems for name in LOSSES[problem.loss.name].defaults],
    }
    known = [f"{section}.{name}" for section, names in fields.items() for name in names]
    swept = list(dict.fromkeys(name for problem in problems for name in problem.varied))
    if key not in (*known, *swept):
        advice = suggestion(key, ["passes", "steps", *swept])
        raise node.error(f'against must be passes, steps or a swept key such as model.l2, not "{key}". {advice}')
    for value in (problem.varied.get(key) for problem in problems):
        if value is not None and type(value) not in (int, float):
            raise node.error(f"an axis needs numbers, and {key} takes the value {value}. Choose another key.")
