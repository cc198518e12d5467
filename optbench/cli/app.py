"""The command line. Each command imports what it needs when it runs, so that `--help` stays quick."""

import atexit
import gc
import sys

import typer

from optbench.cli.compare import compare
from optbench.cli.init import init
from optbench.cli.listing import list_names
from optbench.cli.plot_losses import plot_losses
from optbench.cli.plot_paths import plot_paths
from optbench.cli.predict import predict
from optbench.cli.run import run
from optbench.errors import InputError

app = typer.Typer(
    help="Which loss and optimizer should I use on this data, and how sure can I be?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run)
app.command()(compare)
app.command()(plot_losses)
app.command()(plot_paths)
app.command()(init)
app.command()(predict)
app.command("list")(list_names)


def main() -> None:
    # Imports make some hundred thousand objects that live to the end. The collector need not go over them again and
    # again, nor take them apart at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
