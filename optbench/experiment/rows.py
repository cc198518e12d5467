"""Turn finished contests into rows of the stored tables."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from optbench.experiment.contest import Contest
from optbench.experiment.tuning import TUNING_SEEDS, searches_rate
from optbench.experiment.units import Failure, RunResult
from optbench.optimizers import OPTIMIZERS
from optbench.training.driver import Trace
from optbench.training.settings import Choice


def file_names(labels: Iterable[str]) -> dict[str, str]:
    """A name for each label that is safe, and unique even where file names ignore case."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for label in labels:
        stem = re.sub(r"[^\w.=-]+", "_", label).encode()[:90].decode(errors="ignore").strip("_.=-") or "x"
        name, number = stem, 1
        while name.casefold() in taken:
            name, number = f"{stem}~{number + 1}", number + 1
        names[label] = name
        taken.add(name.casefold())
    return names


def _json(settings: dict[str, Any]) -> str:
    def plain(choice: Choice) -> Any:
        return {"name": choice.name, **dict(choice.parameters)} if choice.parameters else choice.name

    return json.dumps(settings, default=plain, ensure_ascii=False)


def metrics_row(contest: Contest, run: str, seed: int, outcome: RunResult | Failure) -> dict[str, Any]:
    problem, parameters = contest.problem, dict(contest.parameters)
    row = {
        "run": run,
        "problem": problem.label,
        "dataset": problem.dataset_label,
        "model": problem.model.name,
        "loss": problem.loss_label,
        "optimizer": contest.entry.label,
        "lr": parameters.get("lr", np.nan),
        "seed": seed,
        "method": contest.entry.name,
        "trials": len(contest.tuner.trials),
        "edge": " ".join(contest.tuner.edges()),
    }
    if isinstance(outcome, Failure):
        return row | {"status": outcome.status, "note": outcome.reason}

    trace = outcome.trace
    if trace.rate is not None:
        row["lr"] = parameters["lr"] = trace.rate
    row |= {
        "settings": _json(parameters | vars(contest.training)),
        "status": trace.status,
        "epochs": trace.last_epoch,
        "passes": trace.last_passes,
        "seconds": trace.last_seconds,
        "machine": outcome.machine,
    }
    if outcome.assessment is None:
        return row | {"note": _advice(contest, trace)}
    return (
        row
        | {"objective": trace.objective[-1], "note": OPTIMIZERS[contest.entry.name].remark(parameters)}
        | outcome.assessment.scores
    )


def _advice(contest: Contest, trace: Trace) -> str:
    if searches_rate(contest.entry, contest.tuner.tuning):
        remedies = ["try a decaying schedule", "a larger batch"]
    else:
        remedies = ["lower lr", "leave it out to have it tuned"]
    if contest.problem.dataset.standardize is False:
        remedies.append("set standardize: true")
    return f"diverged by epoch {trace.last_epoch}: {', or '.join(remedies)}"


def curve_columns(run: str, trace: Trace) -> dict[str, np.ndarray]:
    return {
        "run": np.full(len(trace.epochs), run, object),
        "epoch": trace.epochs,
        "passes": trace.passes,
        "seconds": trace.seconds,
        "objective": trace.objective,
        "validation_loss": trace.validation_loss,
    }


def trial_rows(contest: Contest) -> Iterator[dict[str, Any]]:
    tuner = contest.tuner
    for trial in tuner.trials:
        for seed, result in trial.results.items():
            score = tuner.score(result)
            yield {
                "problem": contest.problem.label,
                "optimizer": contest.entry.label,
                "trial": trial.number,
                "stage": trial.stage if seed == TUNING_SEEDS[0] else "final",
                "lr": {**contest.entry.fixed, **trial.setting}.get("lr", np.nan),
                "settings": _json({name: value for name, value in trial.setting.items() if name != "lr"}),
                "seed": seed,
                **asdict(result),
                "score": score if np.isfinite(score) else np.nan,
                "chosen": trial is tuner.chosen,
            }


def fold_rows(contest: Contest) -> Iterator[dict[str, Any]]:
    for fold, outcome in enumerate(contest.fold_outcomes, 1):
        row = {"problem": contest.problem.label, "optimizer": contest.entry.label, "fold": fold, "status": "failed"}
        if isinstance(outcome, RunResult):
            row |= {"status": outcome.trace.status} | (outcome.assessment.scores if outcome.assessment else {})
        yield row


def influences(contest: Contest) -> dict[str, np.ndarray]:
    """On each held-out score's mean over the seeds, and over the folds."""
    seeds, folds = (
        [each.assessment.influences for each in outcomes if isinstance(each, RunResult) and each.assessment]
        for outcomes in (contest.outcomes, contest.fold_outcomes)
    )
    found = {score: np.mean([each[score] for each in seeds], axis=0) for score in (seeds[0] if seeds else ())}
    for score in folds[0] if folds and len(folds) == len(contest.folds) else ():
        if score.startswith("validation_"):
            found[score.replace("validation", "cv")] = np.concatenate([each[score] for each in folds]) / len(folds)
    return found
