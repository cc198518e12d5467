"""`optbench list`"""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, Protocol

import typer


class Listed(Protocol):
    """A loss, an optimizer, a schedule or a built-in dataset."""

    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def defaults(self) -> dict[str, float]: ...


class Kind(StrEnum):
    optimizers = "optimizers"
    losses = "losses"
    schedules = "schedules"
    datasets = "datasets"


class ListFormat(StrEnum):
    table = "table"
    json = "json"


_LEGENDS = {
    Kind.optimizers: "w is a weight, g its gradient and t the step. Without an lr, the rate is tuned.",
    Kind.losses: "f is the model's output, y the target (±1 for classes), and r = f − y.",
    Kind.schedules: "The factor on the rate at step t of T.",
}


def list_names(
    kind: Annotated[Kind | None, typer.Argument(help="What to list. Default: everything.")] = None,
    format: Annotated[ListFormat, typer.Option(help="How to print it.")] = ListFormat.table,
) -> None:
    """Show the names that a config can use, with their formulas and defaults."""
    from optbench.cli.console import out

    listed = {each: _catalog(each) for each in ([kind] if kind else Kind)}
    if format is ListFormat.json:
        records = [_record(each, item) for each, items in listed.items() for item in items.values()]
        out.file.write(json.dumps(records, indent=2) + "\n")
        return
    for number, (each, items) in enumerate(listed.items()):
        if number:
            out.print()
        _print_table(each, items)


def _catalog(kind: Kind) -> Mapping[str, Listed]:
    from optbench.data.builtin import DATASETS
    from optbench.optimizers import OPTIMIZERS, SCHEDULES
    from optbench.problem import LOSSES

    catalogs: dict[Kind, Mapping[str, Listed]] = {
        Kind.optimizers: OPTIMIZERS,
        Kind.losses: LOSSES,
        Kind.schedules: SCHEDULES,
        Kind.datasets: DATASETS,
    }
    return catalogs[kind]


def _record(kind: Kind, item: Listed) -> dict[str, Any]:
    traits = {name: value for name, value in vars(item).items() if isinstance(value, bool | str)}
    return {
        "name": item.name,
        "list": kind,
        "description": item.description,
        "defaults": item.defaults,
    } | traits


def _print_table(kind: Kind, items: Mapping[str, Listed]) -> None:
    from rich.text import Text

    from optbench.cli.console import out
    from optbench.cli.tables import plain_table

    table = plain_table()
    table.add_column(kind, style="bold", no_wrap=True)
    table.add_column("what it is", overflow="fold")
    has_defaults = any(item.defaults for item in items.values())
    if has_defaults:
        table.add_column("defaults", no_wrap=True)
    for item in items.values():
        steps = [Text(step.strip()) for step in getattr(item, "formula", "").split(";") if step]
        lines = [*steps, Text(item.description, style="dim" if steps else "")]
        defaults = "\n".join(f"{name}: {value:g}" for name, value in item.defaults.items())
        table.add_row(item.name, Text("\n").join(lines), *([defaults] if has_defaults else []))
    out.print(table)
    if kind in _LEGENDS:
        out.print(Text(f"\n{_LEGENDS[kind]}", style="dim"))
