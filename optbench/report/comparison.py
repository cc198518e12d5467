"""The ranked summary of stored results: a table per problem, and what holds across them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from optbench.errors import InputError, suggestion
from optbench.report.frames import entry_frame
from optbench.report.overall import Record, performance_profile, records
from optbench.report.pooling import pool
from optbench.report.profile import Profile
from optbench.report.ranking import METRIC_SIGNS
from optbench.report.selection import Choice, Selection, by_dataset, choice, select
from optbench.report.standings import Ranking, Standing, measured_metrics, rank_entries
from optbench.report.text import one_line
from optbench.report.verdict import overall_verdict, problem_verdict
from optbench.results.tables import Results

__all__ = ["Comparison", "Ranking", "Standing", "compare"]


@dataclass(frozen=True)
class Comparison:
    rankings: list[Ranking]
    selections: list[Selection]  # for each dataset that has several problems
    choices: list[Choice]  # for each dataset whose best model is known
    records: list[Record]  # over all problems; empty for one
    profile: Profile | None

    @property
    def frame(self) -> pd.DataFrame:
        """A row per problem × entry. A metric's interval is in its `_low` and `_high` columns."""
        return entry_frame(self.rankings)

    @cached_property
    def verdict(self) -> str:
        """Up to three plain sentences."""
        if len(self.rankings) == 1:
            return one_line(" ".join(problem_verdict(self.rankings[0])))
        return one_line(" ".join(overall_verdict(self.rankings, self.selections, self.records)))


def compare(results: Sequence[Results], metric: str | None = None) -> Comparison:
    """Rank each problem's entries by `metric`, or else by the problem's own goal."""
    pools = [each for each in pool(results) if each.entries]
    measured = list(map(measured_metrics, pools))
    if metric is not None:
        _check_metric(metric, [name for name in METRIC_SIGNS if any(name in names for names in measured)])
    rankings = [rank_entries(*each, metric) for each in zip(pools, measured, strict=True)]

    selections, choices = [], []
    for dataset, group in by_dataset(rankings).items():
        winners = [ranking.winner for ranking in group if ranking.winner]
        if selection := select(dataset, group, metric):
            selections.append(selection)
            choices.append(choice(selection.candidates[0].winner))
        elif len(winners) == 1:
            choices.append(choice(winners[0]))
    return Comparison(rankings, selections, choices, records(rankings), performance_profile(rankings))


def _check_metric(metric: str, available: list[str]) -> None:
    choices = available or list(METRIC_SIGNS)
    if metric in choices:
        return
    if metric in METRIC_SIGNS:
        raise InputError(f"--metric: these results have no {metric}. Choose from {', '.join(choices)}.")
    # A bare "auc" is nearest in spelling to "test_auc", but test rows should not decide.
    meant = f"validation_{metric}" if f"validation_{metric}" in choices else metric
    raise InputError(f'--metric: cannot rank by "{metric}". {suggestion(meant, choices)}')
