"""Pose a problem: from a dataset, a model and a loss to the objective that they define."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash

from optbench.config.experiment import ProblemSpec
from optbench.data.dataset import Dataset, Part
from optbench.experiment.scores import classification_scores, regression_scores
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.training.settings import Choice


@dataclass(frozen=True)
class ProblemKey:
    """All that defines an objective, with the data named by its content."""

    dataset_digest: str
    loss: Choice
    l2: float
    intercept: bool

    @classmethod
    def of(cls, spec: ProblemSpec, dataset: Dataset) -> "ProblemKey":
        # Separable rows have no optimum without a penalty, so a classifier gets a small one.
        automatic = 1 / len(dataset.train.y) if dataset.classes else 0.0
        l2 = automatic if spec.model.l2 == "auto" else float(spec.model.l2)
        return cls(dataset.digest, spec.loss, l2, spec.model.intercept)

    @property
    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(repr(self).encode())


@dataclass(frozen=True, eq=False)
class Posed:
    key: ProblemKey
    dataset: Dataset

    @cached_property
    def objective(self) -> Objective:
        loss = CompiledLoss(self.key.loss.name, dict(self.key.loss.parameters))
        return Objective(self._sample(self.dataset.train), loss, self.key.l2, self.key.intercept)

    @cached_property
    def validation(self) -> Sample | None:
        return self._sample(self.dataset.validation) if self.dataset.validation else None

    def scores(self, weights: np.ndarray) -> dict[str, float]:
        """Such as `test_accuracy`, for each part that the dataset has."""
        score = classification_scores if self.dataset.classes else regression_scores
        return {
            f"{name}_{metric}": value
            for name in ("train", "validation", "test")
            if (part := getattr(self.dataset, name)) is not None
            for metric, value in score(self._sample(part).scores(weights), part.y).items()
        }

    def _sample(self, part: Part) -> Sample:
        targets = 2 * part.y - 1 if self.dataset.classes else part.y
        return Sample(part.X, targets[:, None], part.weights)
