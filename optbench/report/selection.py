"""Across the losses and penalties of one dataset: whose winner predicts best. Objectives are never compared."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from optbench.report.pooling import Entry, distinct
from optbench.report.ranking import (
    METRIC_OF_TASK,
    METRIC_SIGNS,
    OF_OBJECTIVE,
    Evidence,
    evidence,
    places,
    stacked_effects,
)
from optbench.report.standings import Ranking, Standing, cautions
from optbench.report.statistics import Estimate, aligned


class Choice(NamedTuple):
    """A dataset's best model, under the names that its own results folder uses."""

    problem: str
    entry: str
    run: str  # of the first seed


@dataclass(frozen=True)
class Candidate:
    """A problem, represented by its winner."""

    title: str
    name: str  # the title without the dataset, which its selection names
    winner: Standing
    rank: int | None
    score: Estimate
    test: Estimate


@dataclass(frozen=True)
class Selection:
    """One dataset's problems, the best first."""

    dataset: str
    metric: str
    folds: int  # 0 unless the metric is cross-validated
    candidates: list[Candidate]
    remarks: list[str]

    @property
    def test_metric(self) -> str:
        return _on_test_rows(self.metric)


def choice(winner: Standing) -> Choice:
    return Choice(*winner.entry.key, str(winner.entry.cells("run")[0]))


def by_dataset(rankings: Sequence[Ranking]) -> dict[str, list[Ranking]]:
    """Grouped by the content of the prepared rows, under a unique name."""
    groups = defaultdict(list)
    for ranking in rankings:
        groups[ranking.problem.dataset_digest, ranking.problem.task].append(ranking)
    firsts = [group[0] for group in groups.values()]
    names = distinct([each.problem.dataset for each in firsts], [each.title for each in firsts])
    return dict(zip(names, groups.values(), strict=True))


def select(dataset: str, rankings: Sequence[Ranking], asked: str | None) -> Selection | None:
    """None unless at least two problems have a winner, and there is a score to compare them by."""
    winners = {ranking.title: ranking.winner for ranking in rankings if ranking.winner}
    if len(winners) < 2:
        return None
    metric = METRIC_OF_TASK[rankings[0].problem.task]
    if asked and asked not in (*OF_OBJECTIVE, "validation_loss") and any(asked in each.measured for each in rankings):
        metric = asked
    entries = [winner.entry for winner in winners.values()]
    folded = _across_folds(entries, metric)
    found = folded or evidence(entries, metric)
    if np.isnan(found.samples).all():
        return None
    rows = list(zip(winners.items(), found.estimates, strict=True))
    candidates = []
    for index, rank in places(found):
        (title, winner), score = rows[index]
        name = title.removeprefix(f"{rankings[0].problem.dataset}, ")
        test = winner.estimates.get(_on_test_rows(metric), Estimate())
        candidates.append(Candidate(title, name, winner, rank, score, test))
    remarks = cautions(entries, metric, found.effects is None)
    remarks += [f"{each.title} has no winner, and is left out." for each in rankings if not each.winner]
    return Selection(dataset, metric, found.samples.shape[1] if folded else 0, candidates, remarks)


def _across_folds(entries: Sequence[Entry], metric: str) -> Evidence | None:
    """The folds stand in for the seeds, if every entry has the same folds."""
    tables = [(entry.source.folds, entry.source.folds.rows(entry.key)) for entry in entries]
    if not metric.startswith("validation_") or len({len(rows) for _, rows in tables}) > 1 or not len(tables[0][1]):
        return None
    samples = aligned(*([table.numbers(name, rows) for table, rows in tables] for name in ("fold", metric)))
    # A fold that no entry could score is no one's fault. Any other that is lost would flatter the mean.
    lost = np.isnan(samples)
    samples[(lost & ~lost.all(axis=0)).any(axis=1)] = np.nan
    if np.isnan(samples).all():
        return None
    effects = stacked_effects(entries, metric.replace("validation_", "cv_"), samples)
    return Evidence(samples, effects, METRIC_SIGNS[metric])


def _on_test_rows(metric: str) -> str:
    return f"test_{metric.partition('_')[2]}"
