"""What the page says, and in what order. All text is plain text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optbench.errors import InputError
from optbench.report.charts import Chart, Section
from optbench.report.comparison import Comparison, Ranking
from optbench.report.display import Display, displays
from optbench.report.figures import experiment_charts
from optbench.report.page.chart_data import Json, section_data, whole_sections
from optbench.report.page.coefficients import Coefficients, largest_coefficients
from optbench.report.pooling import distinct
from optbench.report.sections import title_of
from optbench.report.selection import choice
from optbench.results.models import read_model
from optbench.results.tables import Results

_HEADINGS = {"loss_curves": "Curves", "sensitivity": "Learning-rate sensitivity"}
_NUMBERED = re.compile(r"(.*?)(?:_(\d+))?")
_BOOKKEEPING = ("name", "format", "id", "identity", "problems", "files")  # in provenance.json


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    data: Json


@dataclass(frozen=True)
class ProblemPart:
    table: Display
    coefficients: Coefficients | None
    figures: list[Figure] = field(default_factory=list)


@dataclass(frozen=True)
class Origin:
    name: str
    config: str
    facts: dict[str, str]


@dataclass(frozen=True)
class Contents:
    verdict: str
    counts: dict[str, int]  # by singular noun
    tables: list[Display]  # across problems
    figures: list[Figure]  # across problems
    problems: list[ProblemPart]
    readings: list[tuple[str, tuple[str, ...]]]  # a dataset, and what was read and left out
    origins: list[Origin]


def gather(
    results: Sequence[Results], comparison: Comparison, staging: Path | None = None, charts: Sequence[Chart] = ()
) -> Contents:
    """`staging` holds the models of results that have no folder yet. `charts` saves describing them twice."""
    rankings, tables = comparison.rankings, displays(comparison, wide=True)
    names = distinct([each.name for each in results], [str(each.folder) for each in results])
    folders = {name: each.folder or staging for name, each in zip(names, results, strict=True)}
    problems = [ProblemPart(table, _coefficients(each, folders)) for each, table in zip(rankings, tables, strict=False)]

    across = []
    for chart in charts or experiment_charts([each.pool for each in rankings], comparison):
        stem, number = _NUMBERED.fullmatch(chart.name).groups("1")  # type: ignore[union-attr]
        index = int(number) - 1
        for section in whole_sections(chart):
            if index in range(len(rankings)) and section.title == title_of(rankings[index].pool):
                heading = _HEADINGS.get(stem, stem.replace("_", " ").capitalize())
                best_first = [each.entry.label for each in rankings[index].standings]
                problems[index].figures.append(_figure(heading, section, best_first))
            else:
                across.append(_figure(section.title, section, [each.label for each in comparison.records]))

    counts = {
        "problem": len(rankings),
        "optimizer": len({entry.method for each in rankings for entry in each.pool.entries if entry.is_supported}),
        "run": sum(int(each.metrics["status"].ne("unsupported").sum()) for each in results),
    }
    readings = dict.fromkeys((each.dataset, tuple(each.summary)) for result in results for each in result.problems)
    origins = [Origin(name, each.config, _facts(each)) for name, each in zip(names, results, strict=True)]
    return Contents(comparison.verdict, counts, tables[len(rankings) :], across, problems, list(readings), origins)


def _figure(title: str, section: Section, best_first: Sequence[str]) -> Figure:
    return Figure(title, section.subtitle, section_data(section, best_first))


def _coefficients(ranking: Ranking, folders: Mapping[str, Path | None]) -> Coefficients | None:
    if not (winner := ranking.winner) or not (folder := folders[winner.entry.experiment]):
        return None
    try:
        model = read_model(folder, choice(winner).run)
    except InputError:  # results are often passed on without their models
        return None
    return largest_coefficients(model, winner.entry.label)


def _facts(results: Results) -> dict[str, str]:
    return dict(_flattened({key: value for key, value in results.provenance.items() if key not in _BOOKKEEPING}))


def _flattened(facts: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in facts.items():
        if isinstance(value, Mapping):
            value = ", ".join(f"{name} {each}" for name, each in _flattened(value))
        if value:
            yield key, str(value)
