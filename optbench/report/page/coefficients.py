"""The largest coefficients of a trained model."""

from dataclasses import dataclass

import numpy as np

from optbench.report.cells import number
from optbench.report.display import Display
from optbench.report.text import one_line
from optbench.results.models import Model

MOST_COEFFICIENTS = 30


@dataclass(frozen=True)
class Coefficients:
    table: Display
    bars: list[float]  # each row's weight as a signed share of the largest


def largest_coefficients(model: Model, entry: str) -> Coefficients:
    """In the units of the input file, ordered by their size as trained."""
    preparation, trained = model.preparation, model.weights[:, :-1]
    coef, intercepts = preparation.in_file_units(trained, model.weights[:, -1])
    order = np.argsort(-np.abs(trained), axis=None, kind="stable")[:MOST_COEFFICIENTS]
    outputs, features = np.unravel_index(order, trained.shape)
    weights = trained[outputs, features]
    standardised = bool((preparation.scaling.factor != 1).any())

    def row(name: str, output: int, value: float, weight: str) -> list[str]:
        label = [one_line(model.classes[output])] if len(trained) > 1 else []
        return [one_line(name), *label, number(value, ".4g"), *[weight] * standardised]

    header = ["feature", *["class"] * (len(trained) > 1), "coefficient", *["standardised"] * standardised]
    rows = [
        row(preparation.features[feature], output, coef[output, feature], number(weight))
        for output, feature, weight in zip(outputs, features, weights, strict=True)
    ]
    offsets = [row("(intercept)", output, intercepts[output], "") for output in sorted(set(outputs))]
    table = Display(f"Coefficients of {entry}", header, rows, None, _caption(model, standardised), [], "", offsets)
    return Coefficients(table, (weights / (np.abs(weights).max(initial=0) or 1)).tolist())


def _caption(model: Model, standardised: bool) -> str:
    trained = model.weights[:, :-1]
    count = f"The {MOST_COEFFICIENTS} largest of" if trained.size > MOST_COEFFICIENTS else "All"
    sentences = [f"{count} {trained.size:,}, from the winner's first seed, in the units of the input."]
    if standardised:
        sentences.append("They are ordered by standardised size: the weight per standard deviation of a column.")
        if model.preparation.categories:
            sentences.append("A category's indicator is not scaled.")
    else:
        sentences.append("No column was standardised, so sizes compare only between columns of like scale.")
    if zeros := trained.size - np.count_nonzero(trained):
        sentences.append(f"Exactly zero: {zeros:,}.")
    if len(trained) == 1 and model.classes:
        sentences.append(f'A positive one favours "{model.classes[-1]}".')
    return " ".join(sentences)
