"""A validated config with its lists multiplied out: all that later stages know of the YAML."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from optbench.data.dataset import Task
from optbench.data.spec import DatasetSpec
from optbench.training.settings import Choice, Training

if TYPE_CHECKING:
    from optbench.config.schema import Figure


@dataclass(frozen=True)
class ModelSpec:
    name: Literal["linear_classifier", "linear_regressor"]
    l2: float | Literal["auto"] = "auto"
    l1: float = 0.0
    intercept: bool = True
    bounds: tuple[float | None, float | None] | None = None
    class_weight: Literal["balanced"] | None = None

    @property
    def task(self) -> Task:
        return "classification" if self.name == "linear_classifier" else "regression"


@dataclass(frozen=True)
class ProblemSpec:
    """One table of results."""

    label: str  # unique in the experiment, and no longer than it takes to tell the problems apart
    dataset_label: str
    loss_label: str  # the loss's name, and the parameters that tell it from a namesake
    dataset: DatasetSpec
    model: ModelSpec
    loss: Choice
    training: Training
    varied: Mapping[str, Any] = field(default_factory=dict)  # dotted key -> value, where problems differ


@dataclass(frozen=True)
class LogRange:
    low: float
    high: float
    whole: bool = False


@dataclass(frozen=True)
class Entry:
    """One row of each table.

    The keys of `fixed` and `space` are the optimizer's parameters, or fields of `Training` (with values of
    that field's type). With `lr` in neither, it is tuned. Under `tuning: none`, `space` is empty.
    """

    name: str
    label: str  # unique in the experiment
    fixed: Mapping[str, Any] = field(default_factory=dict)
    space: Mapping[str, tuple[Any, ...] | LogRange] = field(default_factory=dict)


@dataclass(frozen=True)
class Tuning:
    enabled: bool = True
    goal: str = "objective"
    trials: int | None = None  # the cap for each entry; None leaves it to the tuner


@dataclass(frozen=True)
class Experiment:
    name: str
    problems: tuple[ProblemSpec, ...]
    entries: tuple[Entry, ...]
    tuning: Tuning
    seeds: tuple[int, ...]
    folds: int | None
    refit: bool
    resolved_yaml: str  # with overrides, defaults and absolute paths: runs again as it is, from anywhere
    locate: Callable[[str], str] = field(compare=False)  # "dataset.target" -> "heart.yaml:4"
    figures: tuple["Figure", ...] = ()
    source: Path | None = field(default=None, compare=False)  # the config file
