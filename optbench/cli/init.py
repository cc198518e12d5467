"""`optbench init`"""

from pathlib import Path
from typing import Annotated

import typer


def init(
    data: Annotated[str | None, typer.Argument(help="A data file. Without one, the quickstart is written.")] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[dataset.KEY=VALUE]...", help="How to read the file, such as dataset.sheet=2024."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column to predict. Default: the last.")
    ] = None,
) -> None:
    """Look at a data file and write a config.yaml that runs as it is."""
    from optbench.cli.console import err
    from optbench.starter.draft import CONFIG, start

    keys = overrides or []
    if data is not None and data.startswith("dataset.") and "=" in data:  # as in dataset.openml=61, with no file
        keys = [data, *keys]
        data = None
    draft = start(None if data is None else Path(data), target, keys)
    for remark in draft.remarks:
        err.print(remark)
    err.print(f"Wrote {CONFIG}. Next: optbench run {CONFIG}")
