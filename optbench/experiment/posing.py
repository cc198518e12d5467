"""Pose a problem: from a dataset, a model and a loss to the objective that they define."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xxhash

from optbench.config.experiment import ProblemSpec
from optbench.data.dataset import Dataset, Part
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

    @classmethod
    def of(cls, spec: ProblemSpec, dataset: Dataset) -> "ProblemKey":
        # Separable rows have no optimum without a penalty, so a classifier gets a small one.
        automatic = 1 / len(dataset.train.y) if dataset.classes else 0.0
        l2 = automatic if spec.model.l2 == "auto" else float(spec.model.l2)
        low, high = spec.model.bounds or (None, None)
        bounds = (-np.inf if low is None else low, np.inf if high is None else high)
        return cls(dataset.digest, spec.loss, l2, spec.model.intercept, float(spec.model.l1), bounds)

    @property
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
        outputs = self._sample(replace(self.dataset.train, y=self.dataset.train.y[:1])).targets.shape[1]
        return Traits(LOSSES[key.loss.name], key.l2, key.l1, bounded, outputs, self.dataset.train.X.shape[1])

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
            sample = self._sample(part)
            outputs, shares = sample.scores(weights), sample.shares
            with np.errstate(over="ignore", invalid="ignore"):
                found = scorer(outputs, part.y, shares)
                if name == "validation":
                    found["loss"] = mean(self.objective.loss.values(outputs, sample.targets).sum(axis=1), shares)
            for metric, score in found.items():
                assessment.scores[f"{name}_{metric}"] = score.value
                if name != "train":
                    assessment.influences[f"{name}_{metric}"] = score.grouped()
        return assessment

    def model(self, weights: np.ndarray) -> Model:
        dataset, loss = self.dataset, self.key.loss
        return Model(weights, dataset.preparation, dataset.classes, loss.name, dict(loss.parameters))

    def _sample(self, part: Part) -> Sample:
        targets = 2 * part.y - 1 if self.dataset.classes else part.y
        return Sample(part.X, targets[:, None], part.weights)
