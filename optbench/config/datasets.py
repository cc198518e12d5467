"""The `dataset` key: names or paths, and files found from the config's folder."""

import os
from pathlib import Path

from optbench.config.convert import read_section, spelling
from optbench.config.grid import by_name, items
from optbench.config.node import Node
from optbench.data.builtin import DATASETS
from optbench.data.spec import DatasetSpec
from optbench.errors import suggestion

PATH_KEYS = ("path", "test_path")


def as_mapping(node: Node) -> Node:
    """A bare string is a built-in name, or else a path."""
    if not isinstance(node.value, str):
        return node
    return node.holding({"name" if spelling(node.value, DATASETS) in DATASETS else "path": node})


def dataset_blocks(node: Node) -> list[Node]:
    blocks = by_name(node.holding([as_mapping(item) for item in items(node)]))
    for index, block in enumerate(blocks):
        if (name := block.fields.get("name")) and isinstance(name.value, str) and not name.null:
            blocks[index] = block.holding({**block.fields, "name": name.holding(spelling(name.value, DATASETS))})
    return blocks


def read_dataset(node: Node, folder: Path) -> DatasetSpec:
    spec = read_section(DatasetSpec, node, "dataset")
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
