"""Pose a problem: from a dataset, a model and a loss to the objective that they define."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash

from optbench.config.experiment import ProblemSpec
from optbench.data.dataset import Dataset, Part
from optbench.data.moments import mean_of_one
from optbench.experiment.scores import classification_scores, mean, regression_scores
from optbench.optimizers.needs import Traits
from optbench.problem import LOSSES
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.results.models import Model
from optbench.training.settings import Choice


@dataclass(frozen=True)
class ProblemKey:
    """All that defines an objective, with the data named by its content."""

    dataset_digest: str
    loss: Choice
    l2: float
    intercept: bool
    l1: float
    bounds: tuple[float, float]
    balanced: bool

    @classmethod
    def of(cls, spec: ProblemSpec, dataset: Dataset) -> "ProblemKey":
        # Separable rows have no optimum without a penalty, so a classifier gets a small one.
        automatic = 1 / len(dataset.train.y) if dataset.classes else 0.0
        l2 = automatic if spec.model.l2 == "auto" else float(spec.model.l2)
        low, high = spec.model.bounds or (None, None)
        bounds = (-np.inf if low is None else low, np.inf if high is None else high)
        return cls(
            dataset.digest,
            spec.loss,
            l2,
            spec.model.intercept,
            float(spec.model.l1),
            bounds,
            bool(spec.model.class_weight),
        )

    @cached_property
    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(repr(self).encode())


@dataclass(frozen=True)
class Assessment:
    scores: dict[str, float]  # such as `test_accuracy`, for each part that the dataset has
    influences: dict[str, np.ndarray]  # of groups of rows, on each held-out score


@dataclass(frozen=True, eq=False)
class Posed:
    key: ProblemKey
    dataset: Dataset

    @property
    def traits(self) -> Traits:
        key, bounded = self.key, bool(np.isfinite(self.key.bounds).any())
        return Traits(LOSSES[key.loss.name], key.l2, key.l1, bounded, self._outputs, self.dataset.train.X.shape[1])

    def goal(self, asked: str) -> str:
        """What decides tuning and rank. A loss that zero weights minimise cannot, on any rows."""
        if not LOSSES[self.key.loss.name].degenerate:
            return asked
        return "validation_accuracy" if self.dataset.validation else "train_accuracy"

    @cached_property
    def objective(self) -> Objective:
        loss = CompiledLoss(self.key.loss.name, dict(self.key.loss.parameters))
        return Objective(
            self._sample(self.dataset.train), loss, self.key.l2, self.key.intercept, self.key.l1, *self.key.bounds
        )

    @cached_property
    def validation(self) -> Sample | None:
        return self._sample(self.dataset.validation) if self.dataset.validation else None

    def assess(self, weights: np.ndarray) -> Assessment:
        scorer = classification_scores if self.dataset.classes else regression_scores
        assessment = Assessment({}, {})
        for name in ("train", "validation", "test"):
            if (part := getattr(self.dataset, name)) is None:
                continue
            unbalanced = Sample(part.X, part.y, _mean_of_one(part.weights))
            outputs = unbalanced.scores(weights)
            with np.errstate(over="ignore", invalid="ignore"):
                found = scorer(self._comparable(outputs), part.y, unbalanced.shares)
                if name == "validation" and (sample := self.validation):
                    found["loss"] = mean(self.objective.loss.values(outputs, sample.targets).sum(axis=1), sample.shares)
            for metric, score in found.items():
                assessment.scores[f"{name}_{metric}"] = score.value
                if name != "train":
                    assessment.influences[f"{name}_{metric}"] = score.grouped()
        return assessment

    def model(self, weights: np.ndarray) -> Model:
        dataset, loss = self.dataset, self.key.loss
        return Model(weights, dataset.preparation, dataset.classes, loss.name, dict(loss.parameters))

    @property
    def _joint(self) -> bool:
        return LOSSES[self.key.loss.name].kind == "joint"

    @property
    def _outputs(self) -> int:
        """One for each class, against the rest; but two classes need only one, unless the loss is joint."""
        classes = len(self.dataset.classes)
        return classes if classes > 2 or self._joint else 1

    def _sample(self, part: Part) -> Sample:
        if not self.dataset.classes:
            return Sample(part.X, part.y[:, None], _mean_of_one(part.weights))
        classes = np.arange(len(self.dataset.classes))
        weights = part.weights
        if self.key.balanced:
            train = self.dataset.train
            totals = np.bincount(train.y.astype(int), train.weights, len(classes))
            weights = (1.0 if weights is None else weights) / np.where(totals > 0, totals, np.inf)[part.y.astype(int)]
        return Sample(part.X, np.where(part.y[:, None] == classes[-self._outputs :], 1.0, -1.0), _mean_of_one(weights))

    def _comparable(self, scores: np.ndarray) -> np.ndarray:
        """A joint loss's scores mean something only against the others of their row."""
        if not self._joint:
            return scores
        return np.diff(scores) if self._outputs == 2 else scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def _mean_of_one(weights: np.ndarray | None) -> np.ndarray | None:
    return None if weights is None else mean_of_one(weights)
