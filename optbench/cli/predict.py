"""`optbench predict`"""

from pathlib import Path
from typing import Annotated

import typer

from optbench.cli.listing import PluginFiles


def predict(
    results: Annotated[Path, typer.Argument(help="An experiment's results folder.")],
    data: Annotated[Path, typer.Argument(help="A file of new rows.")],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[dataset.KEY=VALUE]...", help="How to read the file, such as dataset.decimal=,"),
    ] = None,
    run: Annotated[str | None, typer.Option(metavar="ID", help="A run in metrics.csv. Default: the winner.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The CSV to write. Default: print it.")] = None,
    plugin: PluginFiles = None,
) -> None:
    """Apply the winner, or another stored model, to new rows."""
    from optbench.cli import console
    from optbench.plugins import load_plugins
    from optbench.prediction import apply
    from optbench.results.csv import csv_text

    load_plugins(plugin or ())
    # An experiment's bare name stands for its folder under the root.
    if not results.exists() and ("results" / results).is_dir():
        results = "results" / results
    predictions = apply.predict(results, data, run, overrides or (), out)
    for line in predictions.summary:
        console.err.print(line)
    if out:
        console.err.print(f"Predictions are in {out}")
    else:
        console.out.file.write(csv_text(predictions.frame))  # as it is: rich would wrap it
