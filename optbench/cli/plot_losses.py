"""`optbench plot-losses`"""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from optbench.cli.listing import PluginFiles
from optbench.errors import InputError

if TYPE_CHECKING:
    from optbench.report.charts import Chart


class Language(StrEnum):
    en = "en"
    zh = "zh"


class PictureFormat(StrEnum):
    png = "png"
    svg = "svg"
    pdf = "pdf"


def plot_losses(
    losses: Annotated[
        list[str] | None,
        typer.Argument(help="Loss names, all, or results folders. Default: the article's three figures."),
    ] = None,
    delta: Annotated[
        list[float] | None, typer.Option(metavar="D", help="Huber's δ. Repeat it to draw several.")
    ] = None,
    derivatives: Annotated[bool, typer.Option("--derivatives", help="Draw the derivatives too.")] = False,
    lang: Annotated[Language, typer.Option(help="The language of the labels.")] = Language.en,
    format: Annotated[PictureFormat, typer.Option(help="The kind of file.")] = PictureFormat.png,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The results root. Default: results; curves are redrawn in place."),
    ] = None,
    plugin: PluginFiles = None,
) -> None:
    """Draw loss functions, or redraw an experiment's figures."""
    from optbench.cli.console import err
    from optbench.plugins import load_plugins
    from optbench.problem import LOSSES
    from optbench.report.drawing import save_charts
    from optbench.report.fonts import INSTALL_ADVICE, fonts_for
    from optbench.results.folder import adopt

    load_plugins(plugin or [])
    if lang is Language.zh and fonts_for(["损失函数"]).missing:
        raise InputError(f"--lang zh: no Chinese font was found. {INSTALL_ADVICE}")
    root, names = (
        out or Path("results"),
        [each for name in losses or () for each in (LOSSES if name == "all" else [name])],
    )
    folders = [folder for name in names if name not in LOSSES and (folder := _folder(name, root))]
    if not folders:
        from optbench.report.loss_charts import loss_charts

        jobs = [(loss_charts(names, delta or (), derivatives, lang), root / "losses")]
    elif len(folders) < len(names) or delta or derivatives:
        raise InputError(
            f"{folders[0]} is taken for a results folder, so loss names, --delta and --derivatives "
            "do not apply. Draw losses with a command of their own."
        )
    else:
        jobs = _stored_curves(folders, out, lang)

    for charts, folder in jobs:
        try:
            paths, messages = save_charts(charts, folder, format.value)
            adopt(paths)
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}. Choose another --out.") from error
        for line in [*messages, *(f"Wrote {path}" for path in paths)]:
            err.print(line)


def _folder(name: str, root: Path) -> Path | None:
    """The folder that an argument means, or None if it can only be meant as a loss."""
    found = next((path for path in (Path(name), root / name) if path.is_dir()), None)
    return found or (Path(name) if len(Path(name).parts) > 1 else None)


def _stored_curves(paths: list[Path], out: Path | None, lang: str) -> list[tuple[list[Chart], Path]]:
    from optbench.report.comparison import compare
    from optbench.report.figures import experiment_charts
    from optbench.report.pooling import pool
    from optbench.results.read import find_results, read_results

    jobs = []
    for folder in find_results(paths):
        results = [read_results(folder)]
        charts = experiment_charts(pool(results), compare(results), lang)
        jobs.append((charts, out / folder.resolve().name if out else folder))
    return jobs
