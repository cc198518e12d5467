"""`optbench list`"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

import typer

if TYPE_CHECKING:
    from optbench.optimizers import Optimizer


class Listed(Protocol):
    """A loss, an optimizer, a schedule, a built-in dataset or an example."""

    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def defaults(self) -> dict[str, float]: ...


@dataclass(frozen=True)
class _Example:
    name: str
    description: str
    path: str
    defaults: dict[str, float] = field(default_factory=dict)


class Kind(StrEnum):
    optimizers = "optimizers"
    losses = "losses"
    schedules = "schedules"
    datasets = "datasets"
    examples = "examples"


class ListFormat(StrEnum):
    table = "table"
    json = "json"


PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file that adds optimizers or losses. Repeatable."),
]

_LEGENDS = {
    Kind.optimizers: (
        "w is a weight, g its gradient and t the step. A rate that is tuned is searched unless you give an lr. "
        "On sparse rows, a step costs the full width unless it says otherwise."
    ),
    Kind.losses: (
        "f is the model's output, y the target (±1 for classes), and r = f − y. "
        "≥ 0-1 marks an upper bound of the 0-1 loss, with the default parameters."
    ),
    Kind.schedules: "The factor on the rate at step t of T.",
    Kind.examples: "Run one with `optbench run NAME`. With --format json, this list gives their files.",
}
_PROPERTIES = {"convex": "convex", "smooth": "smooth", "bounds_zero_one": "≥ 0-1"}


def list_names(
    kind: Annotated[Kind | None, typer.Argument(help="What to list. Default: everything.")] = None,
    format: Annotated[ListFormat, typer.Option(help="How to print it.")] = ListFormat.table,
    plugin: PluginFiles = None,
) -> None:
    """Show the names that a config can use, with their formulas and defaults."""
    from optbench.cli.console import out
    from optbench.plugins import load_plugins

    load_plugins(plugin or [])
    listed = {each: [_record(each, item) for item in _catalog(each).values()] for each in ([kind] if kind else Kind)}
    if format is ListFormat.json:
        records = [record for records in listed.values() for record in records]
        out.file.write(json.dumps(records, indent=2) + "\n")
        return
    for number, (each, records) in enumerate(listed.items()):
        if number:
            out.print()
        _print_table(each, records)


def _catalog(kind: Kind) -> Mapping[str, Listed]:
    from optbench.data.builtin import DATASETS
    from optbench.examples import describe_example, examples
    from optbench.optimizers import OPTIMIZERS, SCHEDULES
    from optbench.problem import LOSSES

    if kind is Kind.examples:
        return {name: _Example(name, describe_example(path), str(path)) for name, path in examples().items()}
    catalogs: dict[Kind, Mapping[str, Listed]] = {
        Kind.optimizers: OPTIMIZERS,
        Kind.losses: LOSSES,
        Kind.schedules: SCHEDULES,
        Kind.datasets: DATASETS,
    }
    return catalogs[kind]


def _record(kind: Kind, item: Listed) -> dict[str, Any]:
    from optbench.optimizers import Optimizer

    traits = {name: value for name, value in vars(item).items() if isinstance(value, bool | str)}
    record = {"name": item.name, "list": kind, "description": item.description, "defaults": item.defaults} | traits
    if not isinstance(item, Optimizer):
        return record
    needs = [need.what for need in item.needs]
    return record | {"needs": needs, "rate": _rate(item), "batch": item.batch, "sparse_cost": _sparse_cost(item)}


def _rate(optimizer: Optimizer) -> str:
    lr = optimizer.defaults.get("lr")
    return "none" if lr is None else "tuned" if optimizer.tuned else "from theory" if lr == 0 else "fixed"


def _sparse_cost(optimizer: Optimizer) -> str:
    """Of a step on sparse rows."""
    from optbench.optimizers import Rule

    if not isinstance(optimizer, Rule):
        return "non-zeros" if optimizer.batch == 1 else "width"
    if optimizer.sparse == "touched" or (optimizer.plain and optimizer.batch != "full"):
        return "non-zeros"
    return "non-zeros, without a penalty" if optimizer.sparse == "exact" else "width"


def _facts(record: Mapping[str, Any]) -> Iterator[str]:
    """What to know before choosing an optimizer. The need that nearly all share goes without saying."""
    from optbench.optimizers.needs import GRADIENT

    if needs := [need for need in record["needs"] if need != GRADIENT.what]:
        yield f"Needs {'; '.join(needs)}."
    yield {"tuned": "Rate: tuned.", "none": "No rate."}.get(record["rate"], "Rate: not tuned.")
    if record["sparse_cost"] != "width":
        yield f"A sparse step costs its {record['sparse_cost']}."
    if record["caveat"]:
        yield f"Note: {record['caveat']}."


def _defaults(record: Mapping[str, Any]) -> str:
    shown = {name: f"{value:g}" for name, value in record["defaults"].items()}
    if record.get("rate") == "from theory":
        shown["lr"] = "from theory"
    return "\n".join(f"{name}: {value}" for name, value in shown.items())


def _print_table(kind: Kind, records: Sequence[Mapping[str, Any]]) -> None:
    from rich.text import Text

    from optbench.cli.console import out
    from optbench.cli.tables import plain_table

    table = plain_table()
    table.add_column(kind, style="bold", no_wrap=True)
    table.add_column("what it is", overflow="fold")
    if kind is Kind.losses:
        table.add_column("it is", no_wrap=True)
    if kind is not Kind.examples:
        table.add_column("defaults", no_wrap=True)
    for record in records:
        steps = [Text(step.strip()) for step in record.get("formula", "").split(";") if step]
        lines = [*steps, Text(record["description"], style="dim" if steps else "")]
        if kind is Kind.optimizers:
            lines.append(Text(" ".join(_facts(record)), style="italic"))
        cells = [Text(record["name"]), Text("\n").join(lines)]
        if kind is Kind.losses:
            cells.append(Text("\n".join(word for key, word in _PROPERTIES.items() if record[key])))
        if kind is not Kind.examples:
            cells.append(Text(_defaults(record)))
        table.add_row(*cells)
    out.print(table)
    if kind in _LEGENDS:
        out.print(Text(f"\n{_LEGENDS[kind]}", style="dim"), soft_wrap=False)
