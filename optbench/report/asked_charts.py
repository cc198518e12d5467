"""The figures that a config asks for: which lines go in which panel, and under what names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from optbench.config.labels import label
from optbench.config.schema import Figure
from optbench.report.charts import Chart, Section, Style
from optbench.report.course_panels import course_panels
from optbench.report.lines import Line, Member
from optbench.report.pooling import Pool, pool
from optbench.report.sections import sections
from optbench.report.styles import entry_styles, nth_style
from optbench.report.sweep_panels import sweep_panels
from optbench.report.words import Words
from optbench.results.tables import Results

MOST_GROUPS = 12  # of problems, in one figure
_REPLICATE = "dataset.seed"  # in a sweep, its values widen the bands


def asked_charts(results: Results, words: Words) -> list[Chart]:
    pools = pool([results]) if results.figures else []
    figures = map(Figure.model_validate, results.figures)
    return [Chart(figure.stem, list(_sections(figure, pools, results, words))) for figure in figures]


def _sections(figure: Figure, pools: Sequence[Pool], results: Results, words: Words) -> Iterator[Section]:
    groups = _groups(figure, pools)
    for detail, members in list(groups.items())[:MOST_GROUPS]:
        lines = _lines(figure, members)
        panels = (
            course_panels(figure, lines, results, words) if figure.over_time else sweep_panels(figure, lines, words)
        )
        if not panels:
            continue
        dataset = members[0][0].problem.dataset.partition("(")[0]
        notes = [words["band"]] * any(series.band for panel in panels for series in panel.series)
        notes += [words["apart"]] * any(panel.apart for panel in panels)
        notes += [words["first"].format(shown=MOST_GROUPS, count=len(groups))] * (len(groups) > MOST_GROUPS)
        yield from sections(", ".join(filter(None, [figure.title or dataset, detail])), panels, " ".join(notes))


def _groups(figure: Figure, pools: Sequence[Pool]) -> dict[str, list[Member]]:
    """Problems share panels if they differ only in what the axis and the lines show."""
    shown = () if figure.over_time else (figure.against, _REPLICATE)
    groups = defaultdict(list)
    for pooled in pools:
        varied = pooled.problem.varied
        if not figure.over_time and varied.get(figure.against) is None:
            continue
        rest = {
            key.removesuffix(".name").removeprefix("dataset.").removeprefix("model."): value
            for key, value in varied.items()
            if key not in shown and value is not None and not (figure.lines == "loss" and key.startswith("loss."))
        }
        for entry in pooled.entries:
            if entry.is_supported:
                own = {"optimizer": entry.label} if figure.lines == "metric" and len(pooled.entries) > 1 else {}
                groups[label("", rest | own)].append((pooled, entry))
    return groups


def _lines(figure: Figure, members: Sequence[Member]) -> list[Line]:
    by_line: dict[tuple[str, str], list[Member]] = defaultdict(list)
    for pooled, entry in members:
        by_line[_loss(figure, pooled) if figure.lines == "loss" else "", entry.label].append((pooled, entry))
    if figure.lines == "loss":
        one_entry = len({entry for _, entry in by_line}) == 1
        labels = [loss if one_entry else f"{loss}, {entry}" for loss, entry in by_line]
        styles = [nth_style(n + 2) for n in range(len(by_line))]  # past black and grey
    else:
        labels = [entry for _, entry in by_line]
        styles = _told_apart(entry_styles([each[0][1].method for each in by_line.values()]))
    return [Line(*each) for each in zip(labels, styles, by_line.values(), strict=True)]


def _loss(figure: Figure, pooled: Pool) -> str:
    """With its swept parameters, other than the one on the axis."""
    own = {
        key.removeprefix("loss."): value
        for key, value in pooled.problem.varied.items()
        if key.startswith("loss.") and key not in (figure.against, "loss.name") and value is not None
    }
    name = pooled.problem.loss.partition("(")[0]
    return label(name, {key: value for key, value in own.items() if f"{key}=" in pooled.problem.loss})


def _told_apart(styles: Sequence[Style]) -> list[Style]:
    """Entries of one optimizer may be the whole point here, so each further one takes a colour that is free."""
    taken = {style.colour for style in styles}
    free = (colour for n in range(2, 10) if (colour := nth_style(n).colour) not in taken)
    return [replace(style, colour=next(free, style.colour)) if style.marker else style for style in styles]
