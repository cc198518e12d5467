"""A ranking as people read it: the one table that the terminal, Markdown and LaTeX all show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from optbench.report.comparison import Ranking
from optbench.report.ranking import METRIC_SIGNS
from optbench.report.statistics import CONFIDENCE, Estimate
from optbench.report.text import one_line

ABSENT = "-"
ENTRY_COLUMN = 1  # the only column of words
_FEWEST_DIGITS, _MOST_DIGITS = 4, 10
_HELD_OUT = ("test_accuracy", "test_rmse", "validation_accuracy", "validation_rmse")


@dataclass(frozen=True)
class Display:
    """Plain text throughout: each format escapes it in its own way."""

    title: str
    formula: str
    header: list[str]
    rows: list[list[str]]
    winner: int | None  # its row
    caption: str
    notes: list[str]


def display(ranking: Ranking) -> Display:
    standings = ranking.standings
    columns = {
        "rank": [str(each.rank or ABSENT) for each in standings],
        "entry": [one_line(each.entry.label) for each in standings],
        "rate": [ABSENT if math.isnan(each.lr) else f"{each.lr:.3g}" for each in standings],
    }
    for metric in _shown_metrics(ranking):
        estimates = [each.estimates.get(metric, Estimate()) for each in standings]
        columns[_words(metric)] = _cells(estimates, decisive=metric == ranking.metric)
    columns["time"] = [duration(each.estimates["seconds"].mean) for each in standings]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    for row, each in zip(rows, standings, strict=True):
        if each.entry.sound.empty:
            row[list(columns).index("objective")] = each.entry.runs["status"].iloc[0]

    notes = [f"{each.entry.label}: {each.note}." for each in standings if each.note]
    return Display(
        title=one_line(ranking.title),
        formula=one_line(ranking.problem.objective),
        header=list(columns),
        rows=rows,
        winner=next((i for i, each in enumerate(standings) if each is ranking.winner), None),
        caption=_caption(ranking),
        notes=[one_line(note) for note in [*notes, *ranking.remarks]],
    )


def digits_to_tell_apart(values: Sequence[float]) -> int:
    """The fewest significant digits at which values that differ, beyond rounding, look different."""

    def distinct(digits: int) -> int:
        return len({f"{value:.{digits}g}" for value in values})

    return next(n for n in range(_FEWEST_DIGITS, _MOST_DIGITS + 1) if distinct(n) >= distinct(_MOST_DIGITS))


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ABSENT
    value, unit = (seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms")
    return f"{value:.{0 if value >= 100 else 1 if value >= 1 else 2}f} {unit}"


def _shown_metrics(ranking: Ranking) -> list[str]:
    """The objective and one score: that which decides the rank, or else a held-out one."""
    if ranking.metric != "objective":
        return ["objective", ranking.metric]
    return ["objective", *[metric for metric in _HELD_OUT if metric in ranking.measured][:1]]


def _cells(estimates: Sequence[Estimate], decisive: bool) -> list[str]:
    """The column that decides the rank gets its intervals, and the digits that justify its order."""
    digits = digits_to_tell_apart([each.mean for each in estimates]) if decisive else _FEWEST_DIGITS
    means = [ABSENT if math.isnan(e.mean) else f"{e.mean:#.{digits}g}".rstrip(".") for e in estimates]
    if not decisive:
        return means
    margins = ["" if math.isnan(e.margin) else f" ± {_two_digits(e.margin)}" for e in estimates]
    width = max(map(len, margins))
    return [mean + margin.ljust(width) for mean, margin in zip(means, margins, strict=True)]


def _two_digits(margin: float) -> str:
    """Written out like the mean beside it, unless that takes too many zeros."""
    if 1e-7 <= margin < 1e4:
        return f"{margin:.{max(0, 1 - math.floor(math.log10(margin)))}f}"
    return f"{margin:.2g}"


def _caption(ranking: Ranking) -> str:
    seeds = sorted({len(each.entry.runs) for each in ranking.standings})
    order = f"{_words(ranking.metric)}, {'lowest' if METRIC_SIGNS[ranking.metric] > 0 else 'highest'} first"
    if seeds == [1]:
        return f"Ranked by {order}. One seed, so no intervals."
    count = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else seeds[0]
    return f"Ranked by {order}. Means over {count} seeds, ± a {CONFIDENCE:.0%} t interval."


def _words(metric: str) -> str:
    return metric.replace("_", " ")
