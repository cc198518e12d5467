"""The ranked summary of stored results: a table per problem, a row per entry."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from optbench.errors import InputError, suggestion
from optbench.report.effort import arrivals
from optbench.report.pooling import SOUND, Entry, Pool, pool
from optbench.report.profile import Profile, profile
from optbench.report.ranking import METRIC_OF_GOAL, METRIC_SIGNS, ranks
from optbench.report.statistics import Estimate, estimate
from optbench.results.tables import Problem, Results


@dataclass(frozen=True)
class Standing:
    """How one entry did. Estimates are over the seeds that reached their end."""

    entry: Entry
    rank: int | None
    lr: float  # NaN for a method that has no rate
    estimates: dict[str, Estimate]  # by metric, and "seconds"
    troubles: list[str]  # such as "2 of 3 diverged"; an entry that has any cannot win
    note: str  # the troubles with their cause and advice, and any doubt about the tuning


@dataclass(frozen=True)
class Ranking:
    """One problem's entries, the best first."""

    title: str
    problem: Problem
    metric: str
    measured: list[str]  # the metrics that this problem has
    standings: list[Standing]
    remarks: list[str]  # what a reader must know before trusting the ranks

    @property
    def winner(self) -> Standing | None:
        return next((each for each in self.standings if each.rank == 1 and not each.troubles), None)


@dataclass(frozen=True)
class Comparison:
    rankings: list[Ranking]
    profile: Profile | None

    @property
    def frame(self) -> pd.DataFrame:
        """A row per problem × entry. A metric's interval is in its `_low` and `_high` columns."""
        measured = {metric for ranking in self.rankings for metric in ranking.measured} | {"objective"}
        columns = [metric for metric in METRIC_SIGNS if metric in measured] + ["seconds"]
        rows = [_row(ranking, each, columns) for ranking in self.rankings for each in ranking.standings]
        return pd.DataFrame(rows).astype({"rank": "Int64"})


def compare(results: Sequence[Results], metric: str | None = None) -> Comparison:
    """Rank each problem's entries by `metric`, or else by the problem's own goal."""
    pools = pool(results)
    measured = [_measured(each) for each in pools]
    available = [name for name in METRIC_SIGNS if any(name in names for names in measured)]
    if metric is not None and metric not in (available or METRIC_SIGNS):
        choices = available or list(METRIC_SIGNS)
        if metric in METRIC_SIGNS:
            raise InputError(f"--metric: these results have no {metric}. Choose from {', '.join(choices)}.")
        # A bare "auc" is nearest in spelling to "test_auc", but test rows should not decide.
        meant = f"validation_{metric}" if f"validation_{metric}" in choices else metric
        raise InputError(f'--metric: cannot rank by "{metric}". {suggestion(meant, choices)}')
    costs = [{entry.label: arrivals(entry, each) for entry in each.entries} for each in pools]
    methods = {entry.label: entry.method for each in pools for entry in each.entries}
    return Comparison([_ranking(*each, metric) for each in zip(pools, measured, strict=True)], profile(costs, methods))


def _measured(pooled: Pool) -> list[str]:
    counts = pd.concat([entry.sound for entry in pooled.entries]).count()
    return [metric for metric in METRIC_SIGNS if counts.get(metric, 0)]


def _ranking(pooled: Pool, measured: list[str], asked: str | None) -> Ranking:
    problem, entries = pooled.problem, pooled.entries
    metric = asked if asked is not None and asked in measured else METRIC_OF_GOAL[problem.goal]
    standings = [
        _standing(entry, rank, measured, problem.start)
        for entry, rank in zip(entries, ranks(entries, metric, problem.start), strict=True)
    ]
    standings.sort(key=lambda each: each.rank or len(entries) + 1)

    remarks = []
    if asked not in (None, metric):
        remarks.append(f"This problem has no {asked}.")
    if metric.startswith("test_"):
        remarks.append("Test rows chose this order, so the best test score is optimistic.")
    if len(budgets := {entry.budget: entry.experiment for entry in entries}) > 1:
        listed = ", ".join(f"{epochs} epochs in {name}" for epochs, name in budgets.items())
        remarks.append(f"Budgets differ: {listed}.")
    if all(each.troubles for each in standings):
        remarks.append("No winner: no entry ended soundly on every seed.")
    return Ranking(pooled.title, problem, metric, measured, standings, remarks)


def _standing(entry: Entry, rank: int | None, measured: Sequence[str], start: float) -> Standing:
    runs, sound = entry.runs, entry.sound
    troubles = entry.mishaps
    causes = _texts(runs.loc[~runs["status"].isin(SOUND), "note"])[:1]
    if above := entry.above(start):
        troubles.append(f"{above} of {len(runs)} ended above the starting objective")
    sentences = [", ".join(troubles), *causes]
    sentences += [f"The best {edge} lay at the edge of the search" for edge in _texts(runs["edge"])[:1]]
    if causes and causes[0].casefold().startswith(sentences[0]):
        del sentences[0]  # the cause says it already
    return Standing(
        entry=entry,
        rank=rank,
        lr=float(runs["lr"].to_numpy(float)[0]),
        estimates={name: estimate(sound[name].to_numpy(float)) for name in [*measured, "seconds"]},
        troubles=troubles,
        note=". ".join(sentence.rstrip(".") for sentence in sentences if sentence),
    )


def _texts(cells: pd.Series) -> list[str]:
    return [str(cell) for cell in cells.dropna() if cell]


def _row(ranking: Ranking, standing: Standing, columns: Sequence[str]) -> dict[str, Any]:
    entry = standing.entry
    row = {
        "problem": ranking.title,
        "optimizer": entry.label,
        "rank": standing.rank,
        "winner": standing is ranking.winner,
        "ranked_by": ranking.metric,
        "lr": standing.lr,
    }
    for name in columns:
        found = standing.estimates.get(name, Estimate())
        row[name] = found.mean
        row[f"{name}_low"], row[f"{name}_high"] = found.mean - found.margin, found.mean + found.margin
    statuses = list(entry.runs["status"])
    return row | {
        "seeds": len(statuses),
        "diverged": statuses.count("diverged"),
        "failed": statuses.count("failed"),
        "epochs": entry.budget,
        "trials": entry.runs["trials"].iloc[0],
        "method": entry.method,
        "settings": entry.runs["settings"].iloc[0],
        "experiment": entry.experiment,
        "note": standing.note,
    }
