"""The stages in order: source, typed rows, split, preparation fitted on the training rows, transform."""

from collections import Counter
from dataclasses import replace

import numpy as np
import xxhash

from optbench.cache import code_digest, shelf
from optbench.data import synthetic
from optbench.data.builtin import DATASETS
from optbench.data.classes import as_labels, class_indices, find_classes, refuse_amounts
from optbench.data.constructions import CONSTRUCTIONS
from optbench.data.dataset import Dataset, Part, Task, digest_of
from optbench.data.in_memory import InMemory
from optbench.data.memory import require_room
from optbench.data.preparation import Preparation
from optbench.data.readers import read_files
from optbench.data.readers.bundled import BUNDLED
from optbench.data.readers.file import File
from optbench.data.rows import Rows, missing_cells
from optbench.data.selection import matches, select_features
from optbench.data.spec import LAYOUT_KEYS, PATH_KEYS, DatasetSpec
from optbench.data.split import PARTS, TRAIN, Fold
from optbench.data.steering import assign_parts
from optbench.data.stored import restore, store
from optbench.data.summary import summarize
from optbench.errors import InputError

_MODEL_OF_TASK = {"classification": "linear_classifier", "regression": "linear_regressor"}


def load_dataset(
    spec: DatasetSpec, task: Task, intercept: bool, *, fold: Fold | None = None, refit: bool = False
) -> Dataset:
    """Read, split and prepare one dataset. Bad input raises `InputError`, with the key at fault.

    `fold=(k, K)` keeps the test rows, and validates on fold k of the rest, counted from 0. `refit` trains on
    all rows; only a test file is still held out.
    """
    if fold and (refit or fold[1] < 2 or fold[0] not in range(fold[1])):
        raise ValueError(f"fold must be (k, K) with 0 <= k < K and K >= 2, and without refit; not {fold}")
    if task == "regression" and spec.positive is not None:
        raise InputError("`positive` applies only to a classifier. Remove it.", "dataset.positive")
    try:
        if spec.path and not isinstance(spec, InMemory):
            return _through_cache(spec, task, intercept, fold, refit)
        return _prepare(_read(spec, task), spec, task, intercept, fold, refit)
    except MemoryError as error:
        message = f"{spec.title} does not fit in memory. Use fewer rows or columns, or a sparse file."
        raise InputError(message, "dataset") from error


def _through_cache(spec: DatasetSpec, task: Task, intercept: bool, fold: Fold | None, refit: bool) -> Dataset:
    files = [File.at(path, f"dataset.{key}") for key in PATH_KEYS if (path := getattr(spec, key))]
    versions = [file.version() for file in files]
    digests = {str(file.path): file.digest() for file in files}
    # A file's name can decide its format, and may appear in the summary.
    contents = [(file.key, file.path.name, digests[str(file.path)]) for file in files]
    settings = spec.model_dump(exclude={*PATH_KEYS, "label"}), task, intercept, fold, refit
    key = repr((contents, settings, code_digest("data"), np.__version__))
    place = shelf("data", xxhash.xxh3_128_hexdigest(key.encode()))
    if dataset := restore(place, digests):
        return dataset
    with_rows = [file for file in files if file.key in ("dataset.path", "dataset.test_path")]
    dataset = _prepare(read_files(with_rows, spec, task), spec, task, intercept, fold, refit)
    for file, version in zip(files, versions, strict=True):
        if file.version() != version:  # the rows may not be those that were hashed
            raise InputError(f"{file.path.name} changed while it was read. Run again once it is written.", file.key)
    return store(place, replace(dataset, file_digests=digests))


def _read(spec: DatasetSpec, task: Task) -> list[Rows]:
    """The rows that come from no file of the user's."""
    if isinstance(spec, InMemory):
        return spec.arrays.read(spec, task)
    if spec.openml:
        from optbench.data.readers.openml import read_openml

        return [read_openml(spec, task)]
    return [_built_in(spec, task)]


def _prepare(
    sources: list[Rows], spec: DatasetSpec, task: Task, intercept: bool, fold: Fold | None, refit: bool
) -> Dataset:
    unused = sum((_count_unused(rows) for rows in sources), Counter[str]())
    parts, classes = _split(sources, spec, task, fold, refit)
    sources.clear()  # each part has its own copy of the targets and the text

    generated = spec.name is not None and DATASETS[spec.name].is_generator
    if generated:
        for name in parts if spec.corrupt == "all" else ["train"]:
            parts[name] = synthetic.corrupt(parts[name], spec, task, PARTS.index(name))

    train = parts["train"]
    standardize = not (generated or train.is_sparse) if spec.standardize is None else spec.standardize
    preparation = replace(
        Preparation.fit(
            train, standardize=standardize, intercept=intercept, centre_target=not classes, degree=spec.polynomial
        ),
        reading=spec.model_dump(mode="json", include={"missing", *LAYOUT_KEYS}, exclude_defaults=True),
    )
    preparation.require_room(list(parts.values()))
    targets = {
        name: class_indices(rows.target, classes) if classes else np.asarray(rows.target) - preparation.target_offset
        for name, rows in parts.items()
    }
    # The summary counts missing cells, which the transform then overwrites.
    summary = tuple(summarize(spec, parts, targets, classes, preparation, standardize, unused))
    prepared = {
        name: Part(preparation.transform(rows, overwrite=True), targets[name], rows.weights)
        for name, rows in parts.items()
    }
    return Dataset(
        train=prepared["train"],
        validation=prepared.get("validation"),
        test=prepared.get("test"),
        classes=classes,
        preparation=preparation,
        digest=digest_of(prepared),
        file_digests={},
        summary=summary,
    )


def _built_in(spec: DatasetSpec, task: Task) -> Rows:
    dataset = DATASETS[str(spec.name)]
    if dataset.task != task:
        message = f"{dataset.name} is a {dataset.task} dataset. Use `model: {_MODEL_OF_TASK[dataset.task]}`."
        raise InputError(message, "dataset.name")
    if not dataset.is_generator:
        return select_features(BUNDLED[dataset.name](), spec)
    if dataset.name in CONSTRUCTIONS:
        return CONSTRUCTIONS[dataset.name](spec)
    rows, width, sparsity = (spec.generator_settings[key] for key in ("rows", "features", "sparsity"))
    stored = int(min(rows * width, 2**80) * (1 - sparsity)) if sparsity else None
    require_room(rows, width, stored, "Lower `rows` or `features`.", "dataset.rows")
    return synthetic.generate(spec, task)


def _split(
    sources: list[Rows], spec: DatasetSpec, task: Task, fold: Fold | None, refit: bool
) -> tuple[dict[str, Rows], tuple[str, ...]]:
    """The parts that have rows, and the classes."""
    rows, *ready_made = sources
    kept = _usable(rows, "dataset.target")
    classes: tuple[str, ...] = ()
    strata = np.zeros(len(kept), dtype=np.int8)
    if task == "classification":
        labels = as_labels(rows.target[kept])
        classes, strata = find_classes(labels, spec.positive), labels.codes
        if not matches(spec.categorical, [rows.schema.target or ""]):
            refuse_amounts(classes, rows.schema.target)
    assigned = np.full(len(kept), TRAIN) if refit else assign_parts(rows, kept, strata, spec, fold)
    if classes and len(trained := labels[assigned == TRAIN].present()) < 2:
        message = f'the split leaves one class, "{trained[0]}", in the training rows. Split another way.'
        raise InputError(message, "dataset.split")
    divided = rows.divide([kept[assigned == part] for part in range(len(PARTS))])
    parts = {name: part for name, part in zip(PARTS, divided, strict=True) if len(part)}
    for test in ready_made:
        (parts["test"],) = test.divide([_usable(test, "dataset.test_path")])
    return parts, classes


def _count_unused(rows: Rows) -> Counter[str]:
    untargeted = missing_cells(rows.target)
    weightless = 0 if rows.weights is None else int((rows.weights[~untargeted] == 0).sum())
    return Counter({"no target": int(untargeted.sum()), "weight 0": weightless})


def _usable(rows: Rows, key: str) -> np.ndarray:
    """The rows that have a target and some weight."""
    kept = np.flatnonzero(~missing_cells(rows.target))
    if not len(kept):
        raise InputError("no row has a value for the target. For new rows, use `optbench predict`.", key)
    if rows.weights is not None and not len(kept := kept[rows.weights[kept] > 0]):
        where = "test row" if key == "dataset.test_path" else "row"
        raise InputError(f"every {where} has weight 0. Give some a weight above 0.", "dataset.weight")
    return kept
