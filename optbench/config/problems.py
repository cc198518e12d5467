"""The `dataset`, `model`, `loss` and `training` keys, multiplied out into problems."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from optbench.config.convert import read_choice, read_section, written
from optbench.config.datasets import read_dataset
from optbench.config.experiment import ModelSpec, ProblemSpec, Tuning
from optbench.config.grid import expand, fold, one_or_list
from optbench.config.labels import differences, differing, flatten, label
from optbench.config.node import Node
from optbench.config.schema import ModelSection, TrainingSection
from optbench.data.spec import PATH_KEYS
from optbench.optimizers import OPTIMIZERS, Optimizer
from optbench.optimizers.needs import CONVEX, GRADIENT
from optbench.problem import LOSSES
from optbench.training.settings import Choice, Training

Reading = tuple[Any, str, dict[str, Any]]  # the value, its name, and its settings as a config would hold them


@dataclass(frozen=True)
class Option:
    """One dataset, model, loss or way of training."""

    node: Node
    value: Any
    label: str
    varied: dict[str, Any]


def read_problems(
    blocks: Mapping[str, list[Node]], folder: Path, tuning: Tuning, optimizers: Sequence[Optimizer]
) -> tuple[tuple[ProblemSpec, ...], dict[str, Any]]:
    """The problems, and the four keys as the resolved config holds them."""
    readers: dict[str, Callable[[Node], Reading]] = {
        "dataset": lambda node: _dataset(node, folder, tuning),
        "model": _model,
        "loss": lambda node: _loss(node, optimizers),
        "training": _training,
    }
    axes, resolved = [], {}
    for section, read in readers.items():
        groups = [[(node, read(node)) for node in expand(block)] for block in blocks[section]]
        axes.append(_options(section, [pair for group in groups for pair in group]))
        settings = [[reading[2] for _, reading in group] for group in groups]
        resolved[section] = one_or_list([*map(fold, blocks[section], settings)])
    varying = [index for index, axis in enumerate(axes) if len(axis) > 1] or [0]
    return tuple(_problem(options, varying) for options in product(*axes)), resolved


def _dataset(node: Node, folder: Path, tuning: Tuning) -> Reading:
    spec = read_dataset(node, folder)
    if tuning.goal == "validation" and not (spec.split and spec.split.validation):
        raise node.find(["split", "validation"]).error(
            "this split leaves no validation rows, which tuning.goal: validation needs. "
            "Set split.validation above 0, or tuning.goal to objective."
        )
    return spec, spec.title, written(spec) | ({} if spec.split else {"split": "none"})


def _model(node: Node) -> Reading:
    section = read_section(ModelSection, node, "model")
    if section.class_weight and section.name == "linear_regressor":
        raise node.find(["class_weight"]).error("class_weight applies only to linear_classifier. Remove it.")
    return ModelSpec(**dict(section)), section.name, written(section)


def _loss(node: Node, optimizers: Sequence[Optimizer]) -> Reading:
    choice = read_choice(node, LOSSES)
    if not LOSSES[choice.name].trainable and all(GRADIENT in each.needs or CONVEX in each.needs for each in optimizers):
        surrogates = [
            name for name, each in LOSSES.items() if each.trainable and each.bounds_zero_one and each.kind == "margin"
        ]
        direct = [name for name, each in OPTIMIZERS.items() if GRADIENT not in each.needs and CONVEX not in each.needs]
        raise node.find(["name"]).error(
            f"{choice.name} cannot be trained by gradient: its slope is 0 wherever it has one, so no "
            "step would move the weights. Train a surrogate that bounds it from above: "
            f"{', '.join(surrogates)}." + "".join(f" Or attack it with optimizer: {name}." for name in direct)
        )
    return choice, choice.name, written(choice) if choice.parameters else {"name": choice.name}


def _training(node: Node) -> Reading:
    section = read_section(TrainingSection, node, "training")
    return Training(**dict(section)), "", written(section)


def _options(section: str, readings: list[tuple[Node, Reading]]) -> list[Option]:
    rows = [flatten(settings) for _, (_, _, settings) in readings]
    keys = differing(rows)
    names = [name for _, (_, name, _) in readings]
    details = differences(names, _with_short_paths(rows))
    unnamed = section == "model" and len(set(names)) == 1  # "l2=0.1" says enough
    options: dict[str, Option] = {}
    for (node, (value, name, _)), row, detail in zip(readings, rows, details, strict=True):
        text = label("" if unnamed else name, detail)
        if text in options:
            raise node.error(f"the same {section} is listed twice{f': {text}' if text else ''}. Remove one.")
        options[text] = Option(node, value, text, {f"{section}.{key}": row.get(key) for key in keys})
    return list(options.values())


def _with_short_paths(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Leave out the folders that all files share."""
    paths = [{key: row[key] for key in PATH_KEYS if row.get(key)} for row in rows]
    folders = [Path(path).parent.parts for each in paths for path in each.values()]
    shared = os.path.commonprefix(folders)  # noqa: RUF071 (these are whole parts, not characters)
    return [
        row | {key: "/".join(Path(path).parts[len(shared) :]) for key, path in each.items()}
        for row, each in zip(rows, paths, strict=True)
    ]


def _problem(options: tuple[Option, ...], varying: list[int]) -> ProblemSpec:
    dataset, model, loss, training = options
    _check_fit(model.value, loss.value, loss.node)
    return ProblemSpec(
        label=", ".join(options[index].label for index in varying),
        dataset_label=dataset.label,
        loss_label=loss.label,
        dataset=dataset.value,
        model=model.value,
        loss=loss.value,
        training=training.value,
        varied={key: value for option in options for key, value in option.varied.items()},
    )


def _check_fit(model: ModelSpec, loss: Choice, node: Node) -> None:
    if model.task == "regression" and LOSSES[loss.name].kind != "residual":
        fitting = [name for name, each in LOSSES.items() if each.kind == "residual" and each.trainable]
        raise node.find(["name"]).error(
            f"{loss.name} is a loss for classes, and the model is {model.name}. "
            f"Use linear_classifier, or a regression loss: {', '.join(fitting)}."
        )
