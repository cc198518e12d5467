"""Which column a name means: in the config, or in a file that follows the training file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from optbench.data.cells import folded
from optbench.data.rows import Rows, Schema
from optbench.data.spec import DatasetSpec
from optbench.data.table import Table
from optbench.errors import InputError, suggestion


def matches(asked: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """The name that each asked one means: itself, or else the only one that differs just in case or spaces."""
    exact = set(names)
    unclaimed: dict[str, list[str]] = {}
    for name in exact.difference(asked):
        unclaimed.setdefault(folded(name), []).append(name)
    found = {name: [name] if name in exact else unclaimed.get(folded(name), []) for name in asked}
    return {name: candidates[0] for name, candidates in found.items() if len(candidates) == 1}


def named(asked: Sequence[str], names: Sequence[str], key: str) -> list[str]:
    """The columns that a config key asks for, as the file spells them."""
    found = matches(asked, names)
    for name in asked:
        if name not in found:
            raise InputError(f'there is no column "{name}". {suggestion(name, names)}', f"dataset.{key}")
    return [found[name] for name in asked]


def role_names(names: Sequence[str], spec: DatasetSpec) -> dict[str, str]:
    """The columns that steer the split or weigh rows: the file's spelling by the config's."""
    return {name: named([name], names, key)[0] for key, name in spec.roles.items()}


def target_name(names: Sequence[str], spec: DatasetSpec) -> str:
    if spec.target is not None:
        return named([spec.target], names, "target")[0]
    roles = role_names(names, spec).values()
    return next((name for name in reversed(names) if name not in roles), names[-1])


def chosen_features(names: Sequence[str], spec: DatasetSpec, target: str | None = None) -> tuple[str, ...]:
    """The columns that `features` and `drop` leave, in the source's order."""
    listed = named(spec.features, names, "features") if isinstance(spec.features, tuple) else None
    dropped = named(spec.drop, names, "drop")
    for key, asked in {"features": listed or [], "drop": dropped}.items():
        if target in asked:
            message = f'`{key}` lists "{target}", which is the target. Remove it, or set another `target`.'
            raise InputError(message, f"dataset.{key}")
    kept = set(names).difference(role_names(names, spec).values()) if listed is None else set(listed)
    kept -= {target, *dropped}
    if not kept:
        raise InputError("no feature column is left beside the target.", "dataset")
    return tuple(name for name in names if name in kept)


def select_features(rows: Rows, spec: DatasetSpec) -> Rows:
    """Apply `features` and `drop` to rows that came as one matrix."""
    if not spec.drop and not isinstance(spec.features, tuple):
        return rows
    columns = chosen_features(rows.columns, spec)
    numbers = rows.numbers[:, np.flatnonzero(np.isin(rows.columns, columns))]
    return replace(rows, columns=columns, numbers=numbers if rows.is_sparse else np.ascontiguousarray(numbers))


def names_in_training(names: Sequence[str], has_header: bool, like: Schema, source: str) -> dict[str, str]:
    """For each training column that another file has, its name there. Without a header, position decides."""
    by_name = matches(like.names or like.columns, names)
    if has_header and (like.header or set(like.columns) <= set(by_name)):
        return by_name
    for expected in (like.names, [name for name in like.names if name != like.target]):
        if len(expected) == len(names):
            return dict(zip(expected, names, strict=True))
    shown = "the training file's names" if like.header else "col1, col2 and so on"
    raise InputError(
        f"{source} has {len(names)} columns, but the training file has {len(like.names)}. "
        f"Give it the same columns, or a header with {shown}."
    )


def aligned(table: Table, like: Schema, required: Sequence[str]) -> Table:
    """The table under the training file's names."""
    found = names_in_training(list(table.columns), table.has_header, like, table.source)
    if absent := [name for name in required if name not in found]:
        more = f", nor {len(absent) - 1} more that it needs" if len(absent) > 1 else ""
        raise InputError(f'{table.source} has no column "{absent[0]}"{more}. Give it the training file\'s columns.')
    return replace(table, columns={name: table.columns[own] for name, own in found.items()})
