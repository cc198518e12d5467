"""Open stored results."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from optbench.errors import InputError
from optbench.results.csv import read_csv
from optbench.results.folder import PROVENANCE, file_digest, is_ours
from optbench.results.tables import FORMAT, TABLES, TEXT_COLUMNS, Influences, Problem, Results


def find_results(paths: Iterable[Path]) -> list[Path]:
    """The results folders at, or directly below, the paths."""
    folders: dict[Path, Path] = {}
    for path in paths:
        if path.is_file():
            raise InputError(f"{path} is a file. Name the folder of results, such as results/NAME.")
        if not path.is_dir():
            raise InputError(f"{path}: no such folder. `optbench run CONFIG` writes results there.")
        found = [path] if _holds_results(path) else sorted(filter(_holds_results, path.iterdir()))
        if not found:
            raise InputError(f"{path} holds no results. `optbench run CONFIG` makes some.")
        folders.update({folder.resolve(): folder for folder in found})
    return list(folders.values())


def _holds_results(folder: Path) -> bool:
    return is_ours(folder) or (folder / "metrics.csv").is_file()


def read_results(folder: Path) -> Results:
    try:
        if not (folder / PROVENANCE).exists():
            raise InputError(f"{folder} is unfinished: it has no {PROVENANCE}. Run its config again to complete it.")
        provenance = json.loads((folder / PROVENANCE).read_text(encoding="utf-8"))
        if provenance["format"] > FORMAT:
            raise InputError(
                f"{folder} is in format {provenance['format']}, and this optbench reads up to {FORMAT}. "
                "Upgrade optbench to open it."
            )
        names = [name for name in TABLES if name != "folds" or "folds.csv" in provenance["files"]]
        results = Results(
            name=provenance["name"],
            problems=[Problem(**problem) for problem in provenance["problems"]],
            config=(folder / "config.yaml").read_text(encoding="utf-8"),
            provenance=provenance,
            folder=folder,
            influences=_read_influences(folder / "influences.npz"),
            figures=provenance.get("figures", []),
            paths=_read_paths(folder / "paths.npz") if "paths.npz" in provenance["files"] else {},
            **{name: read_csv(folder / f"{name}.csv", TEXT_COLUMNS) for name in names},
        )
        # Checked after reading, so that a run that replaces the folder meanwhile cannot mix two experiments.
        for file in (*(f"{name}.csv" for name in names), "influences.npz"):
            if file_digest(folder / file) != provenance["files"][file]:
                raise ValueError(f"{file} is not as it was written")
        return results
    except (OSError, EOFError, BadZipFile, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is damaged ({error}). Run its config again.") from error


def read_all(folders: Sequence[Path], notice: Callable[[str], None]) -> list[Results]:
    """Every folder that opens. The others are named, which is an error only if none is left."""
    found, faults = [], []
    for folder in folders:
        try:
            found.append(read_results(folder))
        except InputError as error:
            faults.append(str(error))
    if not found:
        raise InputError("\n".join(faults))
    for fault in faults:
        notice(f"Left out: {fault}")
    return found


def _read_paths(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as stream, np.load(stream) as stored:
        return dict(stored)


def _read_influences(path: Path) -> Influences:
    with path.open("rb") as stream, np.load(stream) as stored:
        starts, values = stored["starts"], stored["values"]
        return {tuple(key): values[starts[i] : starts[i + 1]] for i, key in enumerate(stored["keys"].tolist())}
