"""Many problems in a terminal: a line for each, in place of a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from optbench.report.cells import ABSENT, gap_cells
from optbench.report.comparison import Comparison
from optbench.report.display import Display, display_of, displays, tables_across_problems
from optbench.report.notes import marked
from optbench.report.standings import Ranking
from optbench.report.statistics import Estimate
from optbench.report.text import listed

MOST_TABLES = 6
_CAPTION = (
    "Ties counts the entries that cannot be told apart from the winner. "
    "comparison.md and `optbench compare --format markdown` have a table for each problem."
)


def terminal_displays(comparison: Comparison) -> list[Display]:
    rankings = comparison.rankings
    if len(rankings) <= MOST_TABLES:
        return displays(comparison, wide=False)
    across = [replace(table, verdict="") for table in tables_across_problems(comparison)]
    # The problems of a selection have their lines there, unless they also had a contest of entries to report.
    shown = {each.title for selection in comparison.selections for each in selection.candidates}
    rest = [each for each in rankings if each.title not in shown or len(each.contenders) > 1]
    return [_winners(rest), *across] if rest else across


def _winners(rankings: Sequence[Ranking]) -> Display:
    winners = [each.winner for each in rankings]
    labels, footnotes = marked(
        [each.entry.label if each else "(none)" for each in winners],
        [each.entry.caveats if each else [] for each in winners],
    )
    columns = {
        "problem": [each.title for each in rankings],
        "entry": labels,
        "gap": list(map(_gap, rankings)),
        "ties": [str(len(each.unbeaten)) if each.winner else ABSENT for each in rankings],
    }
    notes = footnotes + list(dict.fromkeys(remark for each in rankings for remark in each.remarks))
    if unproven := sum(each.pool.has_gaps and each.pool.optimum.status != "certified" for each in rankings):
        notes.append(f"On {unproven} of these problems, the gap is not from a certified optimum.")
    if troubled := Counter(each.entry.label for ranking in rankings for each in ranking.contenders if each.troubles):
        where = [f"{label} on {count}" for label, count in troubled.most_common()]
        notes.append(f"Some runs did not end soundly: {listed(where)} of these problems.")
    return display_of("The winner of each problem", columns, None, _CAPTION, notes)


def _gap(ranking: Ranking) -> str:
    gap = ranking.winner.estimates.get("gap", Estimate()) if ranking.winner else Estimate()
    return gap_cells([gap], ranking.pool.floor, intervals=False)[0]
