"""Read new rows as the training rows were read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from optbench.config.convert import read_section
from optbench.config.node import OVERRIDE, Node
from optbench.config.overrides import apply_override
from optbench.data.readers import read_files
from optbench.data.readers.file import File
from optbench.data.rows import Rows
from optbench.data.spec import LAYOUT_KEYS, DatasetSpec
from optbench.errors import InputError, suggestion
from optbench.results.models import Model

_READING_KEYS = ("missing", *LAYOUT_KEYS)


def read_new_rows(
    data: Path, model: Model, provenance: dict[str, Any], overrides: Sequence[str]
) -> tuple[Rows, list[str]]:
    """The rows, and a note on any reading key that training had and this file does not get."""
    if not data.is_file():
        raise InputError(
            f"{data} is a folder. Name the data file in it." if data.is_dir() else f"{data}: no such file."
        )
    file, trained = File(data.absolute(), "dataset.path"), model.preparation.reading
    # Markers of missing values belong to the data, but a layout belongs to one file.
    same_file = trained.keys() - {"missing"} and file.digest() in provenance.get("data", {}).values()
    keys = {key: value for key, value in trained.items() if same_file or key == "missing"}
    keys |= _overridden_keys(data, overrides)
    spec = DatasetSpec(path=file.path, **keys)
    try:
        # The target goes unused. Read as labels, it may hold anything, such as "TBD".
        (rows,) = read_files([file], spec, "classification", like=model.preparation.schema)
    except InputError as error:
        raise InputError(f"{error}{_unapplied(trained, keys, ' ')}") from error
    return rows, [note] if (note := _unapplied(trained, keys, "")) else []


def _unapplied(trained: dict[str, Any], applied: dict[str, Any], lead: str) -> str:
    listed = " ".join(f'dataset.{key}="{value}"' for key, value in trained.items() if key not in applied)
    return listed and f"{lead}The training file was read with {listed}; add that to the command if this file needs it."


def _overridden_keys(data: Path, overrides: Sequence[str]) -> dict[str, Any]:
    root = Node({"dataset": Node({"path": Node(str(data), OVERRIDE)}, OVERRIDE)}, OVERRIDE)
    allowed = [f"dataset.{key}" for key in _READING_KEYS]
    for override in overrides:
        if (key := override.partition("=")[0].strip()) not in allowed:
            raise InputError(f'"{override}": predict takes only keys for reading a file. {suggestion(key, allowed)}')
        root = apply_override(root, override)
    spec = read_section(DatasetSpec, root.fields["dataset"], "dataset")
    return {key: getattr(spec, key) for key in spec.model_fields_set - {"path"}}
