"""`optbench plot-paths`"""

from pathlib import Path
from typing import Annotated

import typer

from optbench.cli.listing import PluginFiles
from optbench.cli.plot_losses import PictureFormat
from optbench.examples import find_config


def plot_paths(
    config: Annotated[Path, typer.Argument(help="A YAML file, or the name of an example, such as paths.")],
    overrides: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Such as training.epochs=5.")
    ] = None,
    animate: Annotated[bool, typer.Option("--animate", help="Write a GIF too.")] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The results root.")] = Path("results"),
    format: Annotated[PictureFormat, typer.Option(help="The kind of file.")] = PictureFormat.png,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Threads. Default: all cores.")] = None,
    plugin: PluginFiles = None,
) -> None:
    """Draw each optimizer's path over the contours of the objective."""
    from optbench.config.load import load_experiment
    from optbench.plugins import load_plugins

    load_plugins(plugin or ())
    experiment = load_experiment(find_config(config), overrides or ())

    from optbench.api import plan
    from optbench.cli.progress import ProgressBar
    from optbench.experiment.workers import usable_cores
    from optbench.paths.files import write_paths

    with ProgressBar() as progress:
        layout = plan(experiment, progress)
        sound = write_paths(layout, out / experiment.name, format.value, animate, jobs or usable_cores(), progress)
    if not sound:
        raise typer.Exit(1)
