"""A comparison as people read it: the tables that the terminal, Markdown and LaTeX all show."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from optbench.report.cells import ABSENT, duration, gap_cells, number, score_cells
from optbench.report.comparison import Comparison
from optbench.report.effort import TARGETS, Arrival
from optbench.report.pooling import Optimum
from optbench.report.ranking import METRIC_SIGNS, OF_OBJECTIVE
from optbench.report.selection import Selection
from optbench.report.standings import Ranking, Standing, differing_budgets
from optbench.report.statistics import CONFIDENCE, Estimate
from optbench.report.text import listed, one_line, words
from optbench.report.verdict import held_out_metric, problem_verdict, selection_verdict

NAME_COLUMN = 1
WORD_COLUMNS = ("entry", "problem")  # all others hold numbers
_OPTIMUM_NAMES = {"certified": "optimum", "unattained": "infimum", "best_seen": "best seen"}


@dataclass(frozen=True)
class Display:
    """Plain text throughout: each format escapes it in its own way."""

    title: str
    header: list[str]
    rows: list[list[str]]
    winner: int | None  # its row
    caption: str
    notes: list[str]
    formula: str = ""
    references: list[list[str]] = field(default_factory=list)  # rows outside the ranking
    verdict: str = ""


def displays(comparison: Comparison, wide: bool) -> list[Display]:
    """Every table, in order. Unless `wide`, they fit a terminal."""
    tables = [_ranking_table(ranking, wide) for ranking in comparison.rankings]
    if len(tables) > 1:
        tables = [
            replace(table, verdict=one_line(" ".join(problem_verdict(ranking)[: None if wide else 1])))
            for table, ranking in zip(tables, comparison.rankings, strict=True)
        ]
    tables += [_selection_table(each, len(comparison.selections) > 1) for each in comparison.selections]
    return [*tables, _overall_table(comparison)] if comparison.records else tables


def _table(title: str, columns: dict[str, list[str]], winner: int | None, caption: str, notes: list[str]) -> Display:
    rows = [list(map(one_line, row)) for row in zip(*columns.values(), strict=True)]
    return Display(one_line(title), list(columns), rows, winner, caption, list(map(one_line, notes)))


def _ranking_table(ranking: Ranking, wide: bool) -> Display:
    standings, pooled = ranking.standings, ranking.pool
    names = {"optimum": _OPTIMUM_NAMES[pooled.optimum.status], "constant": "constant"}
    references = {f"({name})": pooled.references[key] for key, name in names.items() if key in pooled.references}

    def estimates(metric: str) -> list[Estimate]:
        known = [row.get("objective" if metric == "gap" else metric, math.nan) for row in references.values()]
        if metric == "gap":
            known = list(np.maximum(np.array(known) - pooled.optimum.value, 0))
        return [each.estimates.get(metric, Estimate()) for each in standings] + list(map(Estimate, known))

    columns = {
        "rank": [str(each.rank or ABSENT) for each in standings],
        "entry": [each.entry.label for each in standings] + list(references),
        "rate": [number(each.lr) for each in standings],
    }
    if wide:
        columns["good rates"] = [_range(*each.good_rates) for each in standings]
    on_objective = ranking.metric in OF_OBJECTIVE
    columns["gap"] = gap_cells(estimates("gap"), pooled.floor, wide or on_objective)
    for row, each in enumerate(standings):
        if not each.entry.is_sound.any():
            columns["gap"][row] = each.entry.cells("status")[0]
    scores = ([] if on_objective else [ranking.metric]) + list(filter(None, [held_out_metric(ranking)]))
    for metric in scores[: None if wide else 1]:
        columns[words(metric)] = score_cells(estimates(metric), wide or metric == ranking.metric)
    for target in TARGETS if wide else ():
        columns[f"to {target}"] = [_cost(each.arrivals[target]) for each in standings]
    columns["time"] = [duration(each.estimates["seconds"].mean) for each in standings]
    columns = {name: cells + [""] * (len(columns["entry"]) - len(cells)) for name, cells in columns.items()}

    notes = [_optimum_note(pooled.optimum), *_entry_notes(standings), *ranking.remarks]
    table = _table(ranking.title, columns, 0 if ranking.winner else None, _caption(ranking, wide), notes)
    ranked, outside = table.rows[: len(standings)], table.rows[len(standings) :]
    return replace(table, rows=ranked, references=outside, formula=one_line(ranking.problem.objective))


def _selection_table(selection: Selection, with_verdict: bool) -> Display:
    candidates = selection.candidates
    columns = {
        "rank": [str(each.rank or ABSENT) for each in candidates],
        "problem": [each.title for each in candidates],
        "entry": [each.winner.entry.label for each in candidates],
        words(selection.metric): score_cells([each.score for each in candidates], True),
    }
    if any(math.isfinite(each.test.mean) for each in candidates):
        columns.setdefault(words(selection.test_metric), score_cells([each.test for each in candidates], False))
    folds = f" over {selection.folds} folds" if selection.folds else ""
    caption = f"Each problem's winner, by {_order(selection.metric)}{folds}; ± a {CONFIDENCE:.0%} interval."
    table = _table(f"{selection.dataset}: which problem predicts best", columns, 0, caption, selection.remarks)
    return replace(table, verdict=one_line(selection_verdict(selection))) if with_verdict else table


def _overall_table(comparison: Comparison) -> Display:
    records, profile = comparison.records, comparison.profile
    columns = {
        "mean rank": [f"{each.mean_rank:.2f}" for each in records],
        "entry": [each.label for each in records],
        "problems": [str(each.problems) for each in records],
        "rank 1": [str(each.firsts) for each in records],
        "wins": [str(each.wins) for each in records],
    }
    caption = "Each problem counts once."
    if profile:
        for name, ratio in {"quickest": 1, "within 2×": 2, "solved": math.inf}.items():
            columns[name] = [number(profile.share(each.label, ratio), ".0%") for each in records]
        caption += f" The shares are of {profile.problems} problems, by passes to a relative gap of {profile.target}."
    budgets = differing_budgets(entry for each in comparison.rankings for entry in each.pool.entries)
    return _table("Over all problems", columns, None, caption, budgets)


def _optimum_note(optimum: Optimum) -> str:
    value = number(optimum.value, ".10g")
    if optimum.status == "certified":
        return f"Gaps are from the certified optimum, {value}."
    if optimum.status == "unattained":
        lead = f"Gaps are from the infimum, {value}, which is never attained."
    elif math.isnan(optimum.value):
        lead = "The optimum is unknown."
    else:
        bound = f"; the optimum is at least {optimum.lower_bound:.10g}" if math.isfinite(optimum.lower_bound) else ""
        lead = f"Gaps are from the best value seen, {value}, which is not certified{bound}."
    note = optimum.note.rstrip(".")
    return f"{lead} {note[:1].upper()}{note[1:]}." if note else lead


def _entry_notes(standings: Sequence[Standing]) -> list[str]:
    sharing = defaultdict(list)
    for each in standings:
        sharing[each.note].append(each.entry.label)
    return [f"{listed(labels, len(labels))}: {note}." for note, labels in sharing.items() if note]


def _caption(ranking: Ranking, wide: bool) -> str:
    seeds = sorted({len(each.entry.is_sound) for each in ranking.standings})
    count = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else seeds[0]
    caption = f"Ranked by {_order(ranking.metric)}. "
    if seeds == [1]:
        caption += "One seed, so no intervals and no tests."
    else:
        caption += f"Means over {count} seeds, ± a {CONFIDENCE:.0%} interval."
        if wide:
            caption += " An entry's rank is 1 + the number that are significantly better."
    if wide:
        caption += " Good rates did nearly as well as the chosen one."
        caption += " The columns headed by a relative gap give the passes and time to reach it, if every seed did."
    return caption


def _order(metric: str) -> str:
    return f"{words(metric)}, {'lowest' if METRIC_SIGNS[metric] > 0 else 'highest'} first"


def _range(low: float, high: float) -> str:
    return f"{number(low)} to {number(high)}" if low < high else number(low)


def _cost(arrival: Arrival) -> str:
    passes = number(arrival.passes, ".0f" if arrival.passes >= 100 else ".3g")
    return ABSENT if math.isnan(arrival.passes) else f"{passes} ({duration(arrival.seconds)})"
