"""The command line. Each command imports what it needs when it runs, so that `--help` stays quick."""

import sys

import typer

from optbench.errors import InputError

app = typer.Typer(
    help="Which loss and optimizer should I use on this data, and how sure can I be?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
