"""Score new rows, and write labels, scores and probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optbench.data.rows import Rows, Text
from optbench.data.summary import describe_gaps
from optbench.errors import InputError
from optbench.prediction.choice import chosen_run
from optbench.prediction.new_rows import read_new_rows
from optbench.problem import LOSSES
from optbench.results.csv import csv_text
from optbench.results.folder import PROVENANCE
from optbench.results.models import Model, read_model
from optbench.results.read import find_results, read_results


@dataclass(frozen=True)
class Predictions:
    frame: pd.DataFrame  # a row for each input row, in order
    summary: list[str]  # what was read and decided


def predict(
    folder: Path, data: Path, run: str | None = None, overrides: Sequence[str] = (), out: Path | None = None
) -> Predictions:
    """Predict with the winner, or with `run`, and write a CSV to `out` if it is given."""
    folder, *others = find_results([folder])
    if others:
        raise InputError(f"name one experiment: {', '.join(map(str, [folder, *others]))}.")
    results = read_results(folder)
    if out:
        _check_destination(out, data, folder, results.provenance)
    run = chosen_run(results, run)
    model = read_model(folder, run)
    rows, notes = read_new_rows(data, model, results.provenance, overrides)

    summary = [f"{len(rows):,} row{'s' * (len(rows) != 1)}, predicted by run {run}", *rows.notes, *notes]
    summary += describe_gaps([rows], model.preparation)
    if len(model.classes) == 2:
        summary.append(f'positive class: "{model.classes[1]}", against "{model.classes[0]}"')
    if model.classes and model.loss not in LOSSES:
        summary.append(f"{model.loss} is a plugin's loss: if it declares probabilities, add its --plugin to get them")
    columns = prediction_columns(model, _scores(model, rows))
    frame = pd.DataFrame(_id_columns(rows, model, taken=list(columns)) | columns)
    if out:
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            out.write_bytes(csv_text(frame).encode())
        except OSError as error:
            raise InputError(f"--out: cannot write {out}: {error.strerror or error}.") from error
    return Predictions(frame, summary)


def prediction_columns(model: Model, scores: np.ndarray) -> dict[str, np.ndarray]:
    """What is written for scores shaped (rows, outputs)."""
    if not model.classes:
        return {"prediction": scores[:, 0] + model.preparation.target_offset}
    labels = np.array(model.classes, dtype=object)
    loss = LOSSES.get(model.loss)  # a plugin's may be unknown here
    joint, probability = loss and loss.kind == "joint", loss and loss.probability
    if scores.shape[1] == 1 or (joint and len(labels) == 2):
        score = np.diff(scores)[:, 0] if joint else scores[:, 0]
        columns = {"prediction": labels[(score > 0).astype(int)], "score": score}
        return columns | ({"probability": probability(score)} if probability else {})

    best = np.arange(len(scores)), scores.argmax(axis=1)
    per_class = {"score": scores}
    if probability:
        odds = np.exp(scores - scores[best][:, None]) if joint else probability(scores) + 1e-300
        per_class["probability"] = odds / odds.sum(axis=1, keepdims=True)
    columns = {"prediction": labels[best[1]]} | {name: values[best] for name, values in per_class.items()}
    for name, values in per_class.items():
        columns |= {f"{name}_{label}": column for label, column in zip(labels, values.T, strict=True)}
    return columns


def _scores(model: Model, rows: Rows) -> np.ndarray:
    model.preparation.require_room([rows])
    X = model.preparation.transform(rows, overwrite=True)
    with np.errstate(over="ignore", invalid="ignore"):
        scores: np.ndarray = X @ model.weights[:, :-1].T + model.weights[:, -1]
    if not (finite := np.isfinite(scores).all(axis=1)).all():
        raise InputError(f"{rows.locate(int(finite.argmin()))}: the score overflows. Check this row's values.")
    return scores


def _id_columns(rows: Rows, model: Model, taken: Sequence[str]) -> dict[str, np.ndarray]:
    columns = {}
    for name in model.preparation.schema.ids:
        if isinstance(text := rows.extras.get(name), Text):
            columns[f"input_{name}" if name in taken else name] = np.array(text.levels, dtype=object)[text.codes]
    return columns


def _check_destination(out: Path, data: Path, folder: Path, provenance: dict[str, Any]) -> None:
    if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".npz", ".json", ".gz"):
        raise InputError(f"--out: predictions are written as CSV. Name the file {out.with_suffix('.csv')}.")
    stored = [folder / name for name in (PROVENANCE, *provenance.get("files", ()))]
    protected = {"the input": [data], "training data": map(Path, provenance.get("data", ())), "a result": stored}
    for role, paths in protected.items():
        if out.is_file() and any(path.is_file() and out.samefile(path) for path in paths):
            raise InputError(f"--out: {out} is {role}, and would be lost. Choose another name.")
    if any(out.resolve().is_relative_to((folder / name).resolve()) for name in ("models", "history")):
        raise InputError(f"--out: {out} is among the stored results. Choose another folder.")
