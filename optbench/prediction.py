"""Apply a stored model to new rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optbench.config.convert import read_section
from optbench.config.node import OVERRIDE, Node
from optbench.config.overrides import apply_override
from optbench.data.readers import read_files
from optbench.data.readers.file import File
from optbench.data.rows import Rows, Text
from optbench.data.spec import LAYOUT_KEYS, DatasetSpec
from optbench.data.summary import describe_gaps
from optbench.errors import InputError, suggestion
from optbench.problem import LOSSES
from optbench.report.comparison import compare
from optbench.report.pooling import SOUND
from optbench.report.selection import choice
from optbench.results.csv import csv_text
from optbench.results.folder import PROVENANCE
from optbench.results.models import Model, read_model
from optbench.results.read import find_results, read_results
from optbench.results.tables import Results

_READING_KEYS = ("missing", *LAYOUT_KEYS)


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
    refits = results.provenance.get("refit", {})
    if run is None:
        run = refits.get(winner := _winning_run(results), winner)
    elif run not in refits.values():
        run = _checked_run(results, run)
    model = read_model(folder, run)
    rows, notes = _read_rows(data, model, results.provenance, overrides)

    summary = [f"{len(rows):,} row{'s' * (len(rows) != 1)}, predicted by run {run}", *rows.notes, *notes]
    summary += describe_gaps([rows], model.preparation)
    if len(model.classes) == 2:
        summary.append(f'positive class: "{model.classes[1]}", against "{model.classes[0]}"')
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


def _winning_run(results: Results) -> str:
    comparison = compare([results])
    winners = [choice(ranking.winner) for ranking in comparison.rankings if ranking.winner]
    if not winners:
        raise InputError("these results have no winner: no entry ended soundly on every seed. Name a run with --run.")
    datasets = {each.label: each.dataset_digest for each in results.problems}
    several = len(set(datasets.values())) > 1
    if not several and len(comparison.choices) == 1:
        return comparison.choices[0].run
    decided = {datasets[each.problem] for each in comparison.choices}
    best = comparison.choices + [each for each in winners if datasets[each.problem] not in decided]
    cause = "several datasets" if several else "several problems, and no validation score to choose by"
    listed = "".join(f"\n  --run {each.run}  ({each.problem})" for each in best[:40])
    raise InputError(f"these results hold {cause}. Name a run, such as one of these winners:{listed}")


def _checked_run(results: Results, run: str) -> str:
    statuses = dict(zip(results.metrics["run"], results.metrics["status"], strict=True))
    if run not in statuses:
        raise InputError(f'--run: there is no run "{run}". {suggestion(run, statuses)}')
    if statuses[run] not in SOUND:
        raise InputError(f'--run: "{run}" has no model, since its status is {statuses[run]}. Choose another.')
    return run


def _read_rows(
    data: Path, model: Model, provenance: dict[str, Any], overrides: Sequence[str]
) -> tuple[Rows, list[str]]:
    """The rows, and a note on any reading key that training had and this file does not get."""
    if not data.is_file():
        raise InputError(
            f"{data} is a folder. Name the data file in it." if data.is_dir() else f"{data}: no such file."
        )
    file, trained = File(data.absolute(), "dataset.path"), model.preparation.reading
    # Markers of missing values belong to the data, but a layout belongs to one file.
    same_file = trained.keys() - {"missing"} and file.digest() in provenance.get("data", {}).values()
    keys = {key: value for key, value in trained.items() if same_file or key == "missing"}
    keys |= _overridden_keys(data, overrides)
    spec = DatasetSpec(path=file.path, **keys)
    try:
        # The target goes unused. Read as labels, it may hold anything, such as "TBD".
        (rows,) = read_files([file], spec, "classification", like=model.preparation.schema)
    except InputError as error:
        raise InputError(f"{error}{_unapplied(trained, keys, ' ')}") from error
    return rows, [note] if (note := _unapplied(trained, keys, "")) else []


def _unapplied(trained: dict[str, Any], applied: dict[str, Any], lead: str) -> str:
    listed = " ".join(f'dataset.{key}="{value}"' for key, value in trained.items() if key not in applied)
    return listed and f"{lead}The training file was read with {listed}; add that to the command if this file needs it."


def _overridden_keys(data: Path, overrides: Sequence[str]) -> dict[str, Any]:
    root = Node({"dataset": Node({"path": Node(str(data), OVERRIDE)}, OVERRIDE)}, OVERRIDE)
    allowed = [f"dataset.{key}" for key in _READING_KEYS]
    for override in overrides:
        if (key := override.partition("=")[0].strip()) not in allowed:
            raise InputError(f'"{override}": predict takes only keys for reading a file. {suggestion(key, allowed)}')
        root = apply_override(root, override)
    spec = read_section(DatasetSpec, root.fields["dataset"], "dataset")
    return {key: getattr(spec, key) for key in spec.model_fields_set - {"path"}}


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
