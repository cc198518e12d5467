"""Every figure of an experiment."""

from collections.abc import Sequence
from dataclasses import replace

from optbench.report.asked_charts import asked_charts
from optbench.report.charts import Chart
from optbench.report.comparison import Comparison
from optbench.report.curve_charts import curve_sections
from optbench.report.pooling import Pool
from optbench.report.profile_charts import profile_sections
from optbench.report.sensitivity_charts import sensitivity_sections
from optbench.report.words import words_in

_PER_PROBLEM = {"loss_curves": curve_sections, "sensitivity": sensitivity_sections}


def experiment_charts(pools: Sequence[Pool], comparison: Comparison, lang: str = "en") -> list[Chart]:
    """The second problem's charts are `loss_curves_2` and `sensitivity_2`, and so on."""
    words = words_in(lang)
    pools = [replace(each, entries=[entry for entry in each.entries if entry.is_supported]) for each in pools]
    charts = [
        Chart(f"{stem}_{number}" if number > 1 else stem, describe(pooled, words))
        for number, pooled in enumerate(pools, 1)
        for stem, describe in _PER_PROBLEM.items()
        if pooled.entries
    ]
    if comparison.profile:
        charts.append(Chart("performance_profile", profile_sections(comparison.profile, words)))
    sources = {entry.source for ranking in comparison.rankings for entry in ranking.pool.entries}
    if len(sources) == 1:  # a config's own figures are about its whole experiment, and nothing else
        charts = asked_charts(sources.pop().results, words) + charts
    return [chart for chart in charts if chart.sections]
