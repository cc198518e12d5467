"""The `dataset` key: names, paths or arrays, and files found from the config's folder."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from optbench.config.convert import read_section, spelling
from optbench.config.grid import by_name, items
from optbench.config.node import Node
from optbench.data.builtin import DATASETS
from optbench.data.in_memory import InMemory
from optbench.data.spec import PATH_KEYS, DatasetSpec
from optbench.errors import InputError, suggestion


def as_mapping(node: Node) -> Node:
    """A bare string is a built-in name, or else a path."""
    if not isinstance(node.value, str):
        return node
    return node.holding({"name" if spelling(node.value, DATASETS) in DATASETS else "path": node})


def with_arrays_held(config: Mapping[str, Any]) -> dict[str, Any]:
    """The config, where a `path` that holds the arrays stands for `X` and `y`."""
    return {key: _held(value) if key == "dataset" else value for key, value in config.items()}


def _held(dataset: Any) -> Any:
    if isinstance(dataset, list | tuple):
        rows = dataset[0] if len(dataset) == 2 else None
        if not (getattr(rows, "shape", ()) or (isinstance(rows, list) and isinstance(dataset, tuple))):
            return [_held(each) for each in dataset]
        dataset = {"X": rows, "y": dataset[1]}
    if not (isinstance(dataset, Mapping) and "X" in dataset):
        return dataset

    from optbench.data.readers.arrays import arrays_of

    where, keys = "config.dataset", dict(dataset)
    try:
        arrays = arrays_of(keys.pop("X"), keys.pop("y", None))
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    for key in ("name", "path", "openml", *["target"] * bool(arrays.target)):
        if key in keys:
            raise InputError(f'{where}: "{key}" does not go with X and y. Remove it; "label" names a dataset.')
    if getattr(keys.get("weight"), "shape", ()):
        raise InputError(f'{where}: "weight" names a column. Give X as a DataFrame that holds the weights.')
    return keys | {"path": Node(str(arrays.path), where, arrays=arrays), "target": keys.get("target", arrays.target)}


def dataset_blocks(node: Node, results: Path) -> list[Node]:
    blocks = by_name(node.holding([as_mapping(item) for item in items(node)]))
    for index, block in enumerate(blocks):
        if (name := block.fields.get("name")) and isinstance(name.value, str) and not name.null:
            blocks[index] = block.holding({**block.fields, "name": name.holding(spelling(name.value, DATASETS))})
        if (path := block.fields.get("path")) and path.arrays:
            blocks[index] = block.holding({**block.fields, "path": path.holding(str(results / path.arrays.path))})
    return blocks


def read_dataset(node: Node, folder: Path) -> DatasetSpec:
    spec = read_section(DatasetSpec, node, "dataset")
    if spec.path and (arrays := node.fields["path"].arrays):
        if spec.test_path:
            raise node.error("test_path does not go with X and y. Mark the test rows in a column, for split.column.")
        return InMemory.of(spec, arrays)
    paths = {key: _existing(node.fields[key], folder) for key in PATH_KEYS if getattr(spec, key)}
    return DatasetSpec.model_validate(dict(spec) | paths | spec.generator_settings)


def _existing(node: Node, folder: Path) -> Path:
    # The os.path functions answer where pathlib raises: for "~nobody", or a name too long for the system.
    typed = os.path.expanduser(str(node.value))  # noqa: PTH111
    path = Path(os.path.abspath(folder / typed))  # noqa: PTH100
    # A path typed on the command line may well be relative to the shell's folder.
    for candidate in [path, Path(os.path.abspath(typed))] if node.overridden else [path]:  # noqa: PTH100
        if os.path.isfile(candidate):  # noqa: PTH113
            return candidate
    if os.path.isdir(path):  # noqa: PTH112
        raise node.error(f"{path} is a folder. Name the data file in it.")
    beside = [each.name for each in path.parent.glob("*")] if os.path.isdir(path.parent) else []  # noqa: PTH112
    is_bare_word = typed == Path(typed).stem
    advice = suggestion(path.name, [*(DATASETS if is_bare_word else ()), *beside])
    if not advice.endswith("?"):
        advice = suggestion("", DATASETS) if is_bare_word else "Paths start from the config file's folder."
    unknown = f"{node.shown} is not a built-in dataset, and " if is_bare_word else ""
    raise node.error(f"{unknown}there is no file {path}. {advice}")
