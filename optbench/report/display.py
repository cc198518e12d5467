"""A comparison as people read it: the tables that the terminal, Markdown and LaTeX all show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from optbench.report.cells import ABSENT, duration, gap_cells, number, score_cells
from optbench.report.comparison import Comparison
from optbench.report.effort import TARGETS, Arrival
from optbench.report.notes import caveats_by_label, entry_notes, marked, optimum_note
from optbench.report.ranking import METRIC_SIGNS, OF_OBJECTIVE
from optbench.report.selection import Selection
from optbench.report.standings import Ranking, Standing, differing_budgets
from optbench.report.statistics import CONFIDENCE, Estimate
from optbench.report.text import one_line, words
from optbench.report.verdict import held_out_metric, problem_verdict, selection_verdict

NAME_COLUMN = 1
WORD_COLUMNS = ("entry", "problem")  # all others hold numbers
_NO_GAPS = "Zero weights minimise this loss, so there are no gaps."
_RATES = "Good rates did nearly as well as the chosen one."
_ARRIVALS = "The columns headed by a relative gap give the passes and time to reach it, if every seed did."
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
    elif not wide:
        tables += _effort_tables(comparison.rankings[0])
    return tables + tables_across_problems(comparison)


def tables_across_problems(comparison: Comparison) -> list[Display]:
    tables = [_selection_table(each, len(comparison.selections) > 1) for each in comparison.selections]
    return [*tables, _overall_table(comparison)] if comparison.records else tables


def display_of(
    title: str, columns: dict[str, list[str]], winner: int | None, caption: str, notes: list[str]
) -> Display:
    rows = [list(map(one_line, row)) for row in zip(*columns.values(), strict=True)]
    return Display(one_line(title), list(columns), rows, winner, caption, list(map(one_line, notes)))


def _ranking_table(ranking: Ranking, wide: bool) -> Display:
    standings, pooled = ranking.contenders, ranking.pool
    names = {"optimum": _OPTIMUM_NAMES[pooled.optimum.status], "constant": "constant"}
    if not pooled.has_gaps:
        del names["optimum"]
    references = {f"({name})": pooled.references[key] for key, name in names.items() if key in pooled.references}

    def estimates(metric: str) -> list[Estimate]:
        known = [row.get("objective" if metric == "gap" else metric, math.nan) for row in references.values()]
        if metric == "gap":
            known = list(np.maximum(np.array(known) - pooled.optimum.value, 0))
        return [each.estimates.get(metric, Estimate()) for each in standings] + list(map(Estimate, known))

    labels, footnotes = _marked_entries(standings)
    columns = {
        "rank": [str(each.rank or ABSENT) for each in standings],
        "entry": labels + list(references),
        "rate": [number(each.lr) for each in standings],
    }
    if wide:
        columns["good rates"] = [_range(*each.good_rates) for each in standings]
    on_objective = ranking.metric in OF_OBJECTIVE
    if pooled.has_gaps:
        columns["gap"] = gap_cells(estimates("gap"), pooled.floor, wide or on_objective)
    scores = ([] if on_objective else [ranking.metric]) + list(filter(None, [held_out_metric(ranking)]))
    for metric in scores[: 1 if pooled.has_gaps and not wide else None]:
        columns[words(metric)] = score_cells(estimates(metric), wide or metric == ranking.metric)
    for row, each in enumerate(standings):
        if not each.entry.is_sound.any():
            columns["gap" if pooled.has_gaps else words(ranking.metric)][row] = each.entry.cells("status")[0]
    if wide and pooled.has_gaps:
        columns |= _arrival_columns(standings)
    columns["time"] = [duration(each.estimates["seconds"].mean) for each in standings]
    columns = {name: cells + [""] * (len(columns["entry"]) - len(cells)) for name, cells in columns.items()}

    notes = [optimum_note(pooled.optimum) if pooled.has_gaps else _NO_GAPS, *footnotes]
    notes += [*entry_notes(ranking.standings), *ranking.remarks]
    table = display_of(ranking.title, columns, 0 if ranking.winner else None, _caption(ranking, wide), notes)
    ranked, outside = table.rows[: len(standings)], table.rows[len(standings) :]
    return replace(table, rows=ranked, references=outside, formula=one_line(ranking.problem.objective))


def _effort_tables(ranking: Ranking) -> list[Display]:
    """The columns that a terminal has no room for beside the ranks, for the entries that have any."""
    rated = [each for each in ranking.contenders if math.isfinite(each.good_rates[0])]
    timed = [each for each in ranking.contenders if any(math.isfinite(at.passes) for at in each.arrivals.values())]
    shown = {each.entry for each in rated + timed}
    standings = [each for each in ranking.contenders if each.entry in shown]
    labels, _ = _marked_entries(ranking.contenders)  # the signs of the table above
    columns = {"entry": [label for label, each in zip(labels, ranking.contenders, strict=True) if each.entry in shown]}
    if rated:
        columns["good rates"] = [_range(*each.good_rates) for each in standings]
    if timed:
        columns |= _arrival_columns(standings)
    caption = " ".join([_RATES] * bool(rated) + [_ARRIVALS] * bool(timed))
    return [display_of("What it took", columns, None, caption, [])] if standings else []


def _arrival_columns(standings: Sequence[Standing]) -> dict[str, list[str]]:
    return {f"to {target}": [_cost(each.arrivals[target]) for each in standings] for target in TARGETS}


def _marked_entries(standings: Sequence[Standing]) -> tuple[list[str], list[str]]:
    return marked([each.entry.label for each in standings], [each.entry.caveats for each in standings])


def _selection_table(selection: Selection, with_verdict: bool) -> Display:
    candidates = selection.candidates
    labels, footnotes = _marked_entries([each.winner for each in candidates])
    columns = {
        "rank": [str(each.rank or ABSENT) for each in candidates],
        "problem": [each.name for each in candidates],
        "entry": labels,
        words(selection.metric): score_cells([each.score for each in candidates], True),
    }
    if any(math.isfinite(each.test.mean) for each in candidates):
        columns.setdefault(words(selection.test_metric), score_cells([each.test for each in candidates], False))
    folds = f" over {selection.folds} folds" if selection.folds else ""
    spread = f"; ± a {CONFIDENCE:.0%} interval" * any(math.isfinite(each.score.margin) for each in candidates)
    caption = f"Each problem's winner, by {_order(selection.metric)}{folds}{spread}."
    table = display_of(
        f"{selection.dataset}: which problem predicts best", columns, 0, caption, footnotes + selection.remarks
    )
    return replace(table, verdict=one_line(selection_verdict(selection))) if with_verdict else table


def _overall_table(comparison: Comparison) -> Display:
    records, profile = comparison.records, comparison.profile
    entries = [entry for each in comparison.rankings for entry in each.pool.entries]
    caveats = caveats_by_label(entries)
    labels, footnotes = marked([each.label for each in records], [caveats[each.label] for each in records])
    columns = {
        "mean rank": [f"{each.mean_rank:.2f}" for each in records],
        "entry": labels,
        "problems": [str(each.problems) for each in records],
        "rank 1": [str(each.firsts) for each in records],
        "wins": [str(each.wins) for each in records],
    }
    caption = "Each problem that several entries ran on counts once."
    if profile:
        for name, ratio in {"fewest": 1, "in 2×": 2, "solved": math.inf}.items():
            columns[name] = [number(profile.share(each.label, ratio), ".0%") for each in records]
        caption += f" Of {profile.problems} problems, the shares where it reached a relative gap of {profile.target}"
        caption += " in the fewest passes, in at most twice as many, and at all."
    return display_of("Over all problems", columns, None, caption, footnotes + differing_budgets(entries))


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
        caption += f" {_RATES} {_ARRIVALS}" if ranking.pool.has_gaps else f" {_RATES}"
    return caption


def _order(metric: str) -> str:
    return f"{words(metric)}, {'lowest' if METRIC_SIGNS[metric] > 0 else 'highest'} first"


def _range(low: float, high: float) -> str:
    return f"{number(low)} to {number(high)}" if low < high else number(low)


def _cost(arrival: Arrival) -> str:
    passes = number(arrival.passes, ".0f" if arrival.passes >= 100 else ".3g")
    return ABSENT if math.isnan(arrival.passes) else f"{passes} ({duration(arrival.seconds)})"
