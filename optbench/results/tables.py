"""The stored results of one experiment, as they are held in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

FORMAT = 1
CURVE_COLUMNS = ["run", "epoch", "passes", "seconds", "objective", "gap", "validation_loss"]
TRIAL_COLUMNS = [
    *("problem", "optimizer", "trial", "stage", "lr", "settings", "seed"),
    *("status", "objective", "validation_loss", "score", "chosen"),
]
OPTIMUM_COLUMNS = ["problem", "optimum", "lower_bound", "status", "note"]
TABLES = ("metrics", "curves", "trials", "optima", "references", "folds")
TEXT_COLUMNS = [
    *("run", "problem", "dataset", "model", "loss", "optimizer", "method"),
    *("status", "settings", "stage", "edge", "note", "reference", "machine"),
]

# (problem, entry, score) -> how much each group of held-out rows moves the entry's mean score.
Influences = dict[tuple[str, str, str], np.ndarray]


def metric_columns(scores: Sequence[str]) -> list[str]:
    return [
        *("run", "problem", "dataset", "model", "loss", "optimizer", "lr", "seed", "status"),
        *("epochs", "passes", "seconds", "objective", "optimum", "gap"),
        *_score_columns(scores),
        *("method", "settings", "trials", "edge", "note", "machine"),
    ]


def reference_columns(scores: Sequence[str]) -> list[str]:
    return ["problem", "reference", "objective", *_score_columns(scores)]


def fold_columns(scores: Sequence[str]) -> list[str]:
    return ["problem", "optimizer", "fold", "status", *_score_columns(scores, ["validation"])]


def _score_columns(scores: Sequence[str], parts: Sequence[str] = ("train", "validation", "test")) -> list[str]:
    return [*(f"{part}_{score}" for part in parts for score in scores), "validation_loss"]


@dataclass(frozen=True)
class Problem:
    """What a table of results is about. Stored in `provenance.json`."""

    label: str  # the `problem` column of every table
    digest: str  # equal only for the same prepared rows, loss and penalty, whatever their names
    dataset: str
    dataset_digest: str
    task: str  # classification or regression
    loss: str
    l2: float
    l1: float
    bounds: list[float | None] | None
    objective: str  # its formula, in one line
    start: float  # the objective where every run begins
    epochs: int
    goal: str  # decides tuning and rank: objective, validation, or for the perceptron a column of accuracies
    varied: dict[str, Any]  # dotted config key -> value, where the experiment's problems differ
    summary: list[str]  # what was read and decided


@dataclass(frozen=True)
class Results:
    """The columns of each table are listed in docs/results.md."""

    name: str
    problems: list[Problem]
    metrics: pd.DataFrame
    curves: pd.DataFrame
    trials: pd.DataFrame
    config: str  # the resolved YAML
    provenance: dict[str, Any]
    optima: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=OPTIMUM_COLUMNS))
    references: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["problem", "reference"]))
    folds: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["problem", "optimizer", "fold"]))
    influences: Influences = field(default_factory=dict)
    folder: Path | None = None
    figures: list[dict[str, Any]] = field(default_factory=list)  # those that the config asks for
    paths: dict[str, np.ndarray] = field(default_factory=dict)  # what they need beyond the tables
