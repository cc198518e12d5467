"""The stages in order: source, typed rows, split, preparation fitted on the training rows, transform."""

from collections.abc import Mapping

import numpy as np
import xxhash

from optbench.data import synthetic
from optbench.data.builtin import DATASETS
from optbench.data.classes import as_labels, class_indices, find_classes
from optbench.data.columns import select_features
from optbench.data.dataset import Dataset, Part, Task
from optbench.data.preparation import Preparation
from optbench.data.readers import read_files
from optbench.data.readers.bundled import BUNDLED
from optbench.data.readers.file import File
from optbench.data.rows import Rows
from optbench.data.spec import DatasetSpec
from optbench.data.split import split_rows
from optbench.data.summary import summarize
from optbench.errors import InputError

_PARTS = ("train", "validation", "test")
_MODEL_OF_TASK = {"classification": "linear_classifier", "regression": "linear_regressor"}


def load_dataset(spec: DatasetSpec, task: Task, intercept: bool) -> Dataset:
    """Read, split and prepare one dataset. Bad input raises `InputError`, with the key at fault."""
    try:
        return _load(spec, task, intercept)
    except MemoryError as error:
        message = f"{spec.title} does not fit in memory. Use fewer rows or columns, or a sparse file."
        raise InputError(message, "dataset") from error


def _load(spec: DatasetSpec, task: Task, intercept: bool) -> Dataset:
    if task == "regression" and spec.positive is not None:
        raise InputError("`positive` applies only to a classifier. Remove it.", "dataset.positive")
    paths = {"dataset.path": spec.path, "dataset.test_path": spec.test_path}
    files = [File(path.expanduser().absolute(), key) for key, path in paths.items() if path]
    parts, classes = _split(read_files(files, spec, task) if files else [_built_in(spec, task)], spec, task)

    generated = spec.name is not None and DATASETS[spec.name].is_generator
    if generated:
        for name in parts if spec.corrupt == "all" else ["train"]:
            parts[name] = synthetic.corrupt(parts[name], spec, task, _PARTS.index(name))

    train = parts["train"]
    standardize = not (generated or train.is_sparse) if spec.standardize is None else spec.standardize
    preparation = Preparation.fit(train, standardize=standardize, intercept=intercept, centre_target=not classes)
    prepared = {
        name: Part(
            preparation.transform(rows, overwrite=True),
            class_indices(rows.target, classes) if classes else np.asarray(rows.target) - preparation.target_offset,
        )
        for name, rows in parts.items()
    }
    return Dataset(
        train=prepared["train"],
        validation=prepared.get("validation"),
        test=prepared.get("test"),
        classes=classes,
        preparation=preparation,
        digest=_digest(prepared),
        file_digests={str(file.path): file.digest() for file in files},
        summary=tuple(summarize(spec, parts, classes, preparation, standardize)),
    )


def _built_in(spec: DatasetSpec, task: Task) -> Rows:
    dataset = DATASETS[str(spec.name)]
    if dataset.task != task:
        message = f"{dataset.name} is a {dataset.task} dataset. Use `model: {_MODEL_OF_TASK[dataset.task]}`."
        raise InputError(message, "dataset.name")
    return synthetic.generate(spec, task) if dataset.is_generator else select_features(BUNDLED[dataset.name](), spec)


def _split(sources: list[Rows], spec: DatasetSpec, task: Task) -> tuple[dict[str, Rows], tuple[str, ...]]:
    """The parts that have rows, and the classes, each of which has a training row."""
    rows, *ready_made = sources
    classes: tuple[str, ...] = ()
    strata = np.zeros(len(rows), dtype=np.int8)
    if task == "classification":
        labels = as_labels(rows.target)
        classes, strata = find_classes(labels, spec.positive), labels.codes
    validation = spec.split.validation if spec.split else 0
    test = spec.split.test if spec.split and not ready_made else 0
    divided = rows.divide(split_rows(strata, validation, test, spec.seed))
    parts = {name: part for name, part in zip(_PARTS, divided, strict=True) if len(part)}
    if ready_made:
        parts["test"] = ready_made[0]
    return parts, classes


def _digest(parts: Mapping[str, Part]) -> str:
    digest = xxhash.xxh3_128()
    for name, part in parts.items():
        X = part.X
        digest.update(f"{name}{X.shape}".encode())
        for array in (part.y, X) if isinstance(X, np.ndarray) else (part.y, X.indptr, X.indices, X.data):
            digest.update(array.data)
    return digest.hexdigest()
