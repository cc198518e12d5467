"""The datasets that need no file: their names, tasks and parameters. Imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from optbench.catalog import Parameter, count, fraction, non_negative
from optbench.data.dataset import Task


@dataclass(frozen=True)
class BuiltIn:
    name: str
    task: Task
    description: str
    parameters: Mapping[str, Parameter] = field(default_factory=dict)

    @property
    def is_generator(self) -> bool:
        return bool(self.parameters)

    @property
    def defaults(self) -> dict[str, float]:
        return {name: parameter.default for name, parameter in self.parameters.items()}


_GENERATOR = {
    "rows": count(1000, least=2),
    "features": count(20),
    "condition": Parameter(1, 1, 1e12, "[]"),
    "sparsity": fraction(0),
    "noise": non_negative(0.5),
    "outliers": fraction(0),
}

DATASETS = {
    dataset.name: dataset
    for dataset in [
        BuiltIn("breast_cancer", "classification", "569 tumours, 30 measurements: benign or malignant."),
        BuiltIn("iris", "classification", "150 flowers, 4 measurements: 3 species."),
        BuiltIn("wine", "classification", "178 wines, 13 measurements: 3 cultivars."),
        BuiltIn("digits", "classification", "1,797 handwritten digits, 8×8 pixels: 10 classes."),
        BuiltIn("diabetes", "regression", "442 patients, 10 measurements: progression after a year."),
        BuiltIn(
            "synthetic_classification",
            "classification",
            "Gaussian rows, labelled by the sign of a noisy linear score.",
            _GENERATOR | {"label_noise": fraction(0)},
        ),
        BuiltIn("synthetic_regression", "regression", "Gaussian rows with a noisy linear target.", _GENERATOR),
        BuiltIn(
            "wilson",
            "classification",
            "Wilson et al. (2017): one feature gives the label away, and each row has features of its own.",
            {"rows": count(200, least=2), "positive_share": Parameter(0.75, 0, 1, "()")},
        ),
        BuiltIn(
            "quadratic",
            "regression",
            "A row per feature: curvatures log-spaced from 1/condition to 1, and optimal weights of 1.",
            {"features": count(50, least=2), "condition": Parameter(100, 1, 1e12, "[]")},
        ),
        BuiltIn(
            "unit_sphere",
            "classification",
            "Gaussian rows scaled to length 1, positive with probability σ(2Σx).",
            {"rows": count(500, least=2), "features": count(10)},
        ),
    ]
}
