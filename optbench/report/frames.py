"""A comparison's numbers in full, for programs. docs/comparison.md lists the columns."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from optbench.report.overall import Record
from optbench.report.profile import Profile
from optbench.report.ranking import METRIC_SIGNS
from optbench.report.selection import Selection
from optbench.report.standings import Ranking, Standing
from optbench.report.statistics import Estimate


def entry_frame(rankings: Sequence[Ranking]) -> pd.DataFrame:
    measured = {metric for ranking in rankings for metric in ranking.measured} | {"objective", "gap"}
    columns = [metric for metric in METRIC_SIGNS if metric in measured] + ["seconds"]
    rows = [_entry_row(ranking, each, columns) for ranking in rankings for each in ranking.standings]
    return pd.DataFrame(rows).astype({"rank": "Int64"})


def selection_frame(selections: Sequence[Selection]) -> pd.DataFrame:
    rows = [
        {"dataset": selection.dataset, "problem": each.title, "optimizer": each.winner.entry.label}
        | {"rank": each.rank, "winner": each is selection.candidates[0]}
        | {"ranked_by": selection.metric, "folds": selection.folds}
        | _interval("score", each.score)
        | _interval("test_score", each.test)
        for selection in selections
        for each in selection.candidates
    ]
    return pd.DataFrame(rows).astype({"rank": "Int64"})


def record_frame(records: Sequence[Record]) -> pd.DataFrame:
    return pd.DataFrame(list(map(vars, records))).rename(columns={"label": "optimizer"})


def profile_frame(profile: Profile) -> pd.DataFrame:
    rows = [
        (label, float(profile.target), ratio, share)
        for label, steps in profile.curves.items()
        for ratio, share in zip(steps.ratios, steps.shares, strict=True)
    ]
    return pd.DataFrame(rows, columns=["optimizer", "relative_gap", "ratio", "share"])


def _interval(name: str, found: Estimate) -> dict[str, Any]:
    return {name: found.mean, f"{name}_low": found.mean - found.margin, f"{name}_high": found.mean + found.margin}


def _entry_row(ranking: Ranking, standing: Standing, columns: Sequence[str]) -> dict[str, Any]:
    entry = standing.entry
    row: dict[str, Any] = {
        "problem": ranking.title,
        "optimizer": entry.label,
        "rank": standing.rank,
        "winner": standing is ranking.winner,
        "ranked_by": ranking.metric,
        "lr": standing.lr,
        "lr_low": standing.good_rates[0],
        "lr_high": standing.good_rates[1],
    }
    for name in columns:
        row |= _interval(name, standing.estimates.get(name, Estimate()))
    for target, arrival in standing.arrivals.items():
        row |= {f"{name}_to_{target}": value for name, value in vars(arrival).items()}
    statuses = list(entry.cells("status"))
    return row | {
        "optimum": ranking.pool.optimum.value,
        "optimum_status": ranking.pool.optimum.status,
        "at_optimum": standing.at_optimum,
        "seeds": len(statuses),
        "diverged": statuses.count("diverged"),
        "failed": statuses.count("failed"),
        "epochs": entry.budget,
        "trials": entry.cells("trials")[0],
        "edge": standing.edge,
        "method": entry.method,
        "settings": entry.cells("settings")[0],
        "experiment": entry.experiment,
        "note": ". ".join(filter(None, [standing.note, *entry.caveats])),
    }
