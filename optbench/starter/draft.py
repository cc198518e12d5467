"""Draft a config, check that its data loads, and write it without overwriting anything."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optbench.config.convert import written
from optbench.config.datasets import read_dataset
from optbench.config.document import parse
from optbench.config.json_schema import schema_text
from optbench.config.node import Node
from optbench.config.overrides import apply_override
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError
from optbench.examples import example_path

CONFIG = Path("config.yaml")
SCHEMA = Path("optbench.schema.json")
_FEWEST_ROWS_TO_SPLIT = 10


@dataclass(frozen=True)
class Draft:
    text: str
    remarks: tuple[str, ...] = ()


def start(data: Path | None, target: str | None, overrides: Sequence[str]) -> Draft:
    """Write config.yaml into the working folder, and its JSON Schema beside it."""
    if os.path.lexists(CONFIG):
        raise InputError(f"{CONFIG} already exists, and init never overwrites. Rename it, or use another folder.")
    if data is not None or overrides:
        draft = _draft(data, target, overrides)
    elif target is not None:
        raise InputError("--target names a column of a data file. Give the file too: optbench init DATA --target NAME")
    else:
        draft = Draft(example_path("quickstart").read_text(encoding="utf-8"))
    try:
        with suppress(FileExistsError):
            _create(SCHEMA, schema_text())
        _create(CONFIG, f"# yaml-language-server: $schema={SCHEMA}\n{draft.text}")
    except OSError as error:
        raise InputError(f"cannot write {error.filename or CONFIG}: {error.strerror}. Use another folder.") from error
    return draft


def _create(path: Path, text: str) -> None:
    with path.open("x", encoding="utf-8") as stream:
        stream.write(text)


def _draft(data: Path | None, target: str | None, overrides: Sequence[str]) -> Draft:
    from optbench.data.load import load_dataset
    from optbench.starter.survey import survey
    from optbench.starter.text import config_text, printable, warnings

    block = _block(data, target, overrides)
    spec = read_dataset(block, Path())
    if spec.name is not None:
        raise InputError("init reads a data file. For a built-in dataset, run it with no file and edit `dataset`.")
    try:
        found = survey(spec)
        keys = _as_typed(block, spec)
        if found.target is not None:
            keys["target"] = found.target
        if found.missing:
            keys["missing"] = [_number_or_text(marker) for marker in found.missing]
        if found.rows < _FEWEST_ROWS_TO_SPLIT:
            keys.setdefault("split", "none")
        text = config_text(keys, found)
        # What is checked is the text itself, so the config is known to load.
        final = read_dataset(parse(text, lambda _: "init").fields["dataset"], Path())
        summary = load_dataset(final, found.task, intercept=True).summary
    except InputError as error:
        if "`" not in str(error):
            raise
        raise InputError(f"{error}\nGive init such a key after the file, as dataset.KEY=VALUE.") from error
    except MemoryError as error:
        raise InputError(f"{spec.title} does not fit in memory. Use fewer rows or columns.") from error
    remarks = (*summary, f"{found.task}: {found.reason}", *warnings(found))
    return Draft(text, tuple(map(printable, remarks)))


def _block(data: Path | None, target: str | None, overrides: Sequence[str]) -> Node:
    """The dataset block that the command line amounts to."""
    given = {"path": None if data is None else data.as_posix(), "target": target}
    root = Node({}, "init")
    fields = {key: root.holding(text) for key, text in given.items() if text is not None}
    root = root.holding({"dataset": root.holding(fields)})
    for override in overrides:
        if not override.startswith("dataset."):
            raise InputError(f'init takes one file and then keys such as dataset.sep=";", not "{override}".')
        root = apply_override(root, override)
    block = root.fields["dataset"]
    for node in block.children:
        if isinstance(node.value, str) and any("\ud800" <= each <= "\udfff" for each in node.value):
            raise InputError(f"{node.value!a} is not valid text, so a config cannot hold it. Rename it.")
    return block


def _as_typed(block: Node, spec: DatasetSpec) -> dict[str, Any]:
    """The keys that were given. Paths stay relative, so that the folder can be moved."""
    given = {key: node for key, node in block.fields.items() if not node.null}
    keys = {key: node.value if key.endswith("path") else written(getattr(spec, key)) for key, node in given.items()}
    if "split" in keys:
        keys["split"] = spec.split.model_dump(exclude_unset=True) if spec.split else "none"
    return keys


def _number_or_text(marker: str) -> float | str:
    """So that -200 is written without quotes."""
    for number in (int, float):
        with suppress(ValueError):
            if marker[-1:].isdigit() and "e" not in marker and str(number(marker)) == marker:
                return number(marker)
    return marker
