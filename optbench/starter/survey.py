"""Read a data file and find out what its config should say."""

import re
from dataclasses import dataclass, replace

import numpy as np

from optbench.data.classes import as_labels
from optbench.data.dataset import Task
from optbench.data.dates import holds_dates
from optbench.data.numerals import numeral
from optbench.data.readers import arff, format_of, read_files
from optbench.data.readers.file import File
from optbench.data.readers.openml import read_openml
from optbench.data.rows import Column, Rows, Text, missing_cells
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError
from optbench.starter.leaks import find_leaks
from optbench.starter.markers import Marker, find_markers
from optbench.starter.task import task_of_numbers

_NO_TARGET_NAME = re.compile(r"(?:is_?)?(?:train|test|split|fold)|(?:\w+[ _.])?id|index", re.I).fullmatch
_CODE_NAME = re.compile(
    r"(?i:(?:.*[\W_])?(?:(?:zip|post|postal)?code|zip|plz|id)|邮编)|.*[a-z](?:Id|ID|Code)"
).fullmatch
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(?:date|datum|fecha|datetime|timestamp)(?![a-z]))|[a-z]Date|日期").search


@dataclass(frozen=True)
class Survey:
    task: Task
    reason: str
    target: str | None  # None in a format that names no columns
    classes: int  # 0 for a regression
    rows: int  # those with a target
    features: tuple[str, ...]
    is_sparse: bool
    left_out: dict[str, str]
    markers: list[Marker]
    missing: tuple[str, ...]  # the user's own markers, and the sure ones
    leaks: dict[str, float]
    codes: tuple[str, ...]  # numeric features that are named like codes
    dates: tuple[str, ...]  # and like dates, which a spreadsheet may save as 45306 or 20240115


def survey(spec: DatasetSpec) -> Survey:
    files = [File(spec.path, "dataset.path")] if spec.path else []
    rows = _read(files, spec)
    name = rows.schema.target
    markers = find_markers(_numeric_columns(rows)) if name is not None else []
    if sure := tuple(marker.text for marker in markers if marker.is_sure):
        spec = spec.model_copy(update={"missing": (*spec.missing, *sure)})
        rows = _read(files, spec)
    _refuse_unusable_target(rows, spec)

    task: Task
    is_arff = files and format_of(files[0], spec) == "arff"
    declared = arff.declared_kind(files[0], spec, str(name)) if is_arff else None
    if declared in ("nominal", "numeric"):
        task, reason = "regression" if declared == "numeric" else "classification", f"the target is declared {declared}"
    elif isinstance(rows.target, Text):
        task, reason = "classification", "the target holds labels"
    else:
        task, reason = task_of_numbers(rows.target, name)
    labels = _labels(rows.target)
    numeric = [each for each in rows.columns if each not in rows.text] if name else []
    return Survey(
        task=task,
        reason=reason,
        target=name,
        classes=len(set(labels.present()) - {""}) if task == "classification" else 0,
        rows=int((~missing_cells(labels)).sum()),
        features=rows.columns,
        is_sparse=rows.is_sparse,
        left_out=rows.left_out,
        markers=markers,
        missing=spec.missing,
        leaks=find_leaks(_features(rows), labels if task == "classification" else rows.target),
        codes=tuple(filter(_CODE_NAME, numeric)),
        dates=tuple(each for each in numeric if _DATE_NAME(each) and each not in rows.schema.dates),
    )


def _read(files: list[File], spec: DatasetSpec) -> Rows:
    """With the target as numbers, if it holds them and is not said to hold classes."""
    listed = {name.casefold() for name in spec.categorical}
    if spec.positive is not None or (spec.target or "").casefold() in listed:
        rows = _rows(files, spec, "classification")
        return replace(rows, target=_labels(rows.target))
    try:
        return _rows(files, spec, "regression")
    except InputError as error:
        rows = _rows(files, spec, "classification")
        labels = _labels(rows.target)
        numeric = np.array([numeral(level) is not None for level in labels.levels])[labels.codes]
        # One mistyped number must not turn a column of amounts into classes.
        if len(labels.present()) > 2 and 2 * numeric.sum() > len(labels):
            advice = "If it holds classes, name it with --target and list it under dataset.categorical too."
            raise InputError(f"{error} {advice}", error.key) from error
        return replace(rows, target=labels)


def _labels(target: Column) -> Text:
    """With "" for a missing one, in a column of numbers too."""
    labels = as_labels(target)
    return labels.renamed(["" if level == "nan" else level for level in labels.levels])


def _rows(files: list[File], spec: DatasetSpec, task: Task) -> Rows:
    return read_files(files, spec, task)[0] if files else read_openml(spec, task)


def _refuse_unusable_target(rows: Rows, spec: DatasetSpec) -> None:
    name, target = rows.schema.target, rows.target
    values = [level for level in _labels(target).present() if level]
    is_guess = spec.target is None and name is not None
    if len(values) < 2:
        fault = f'is "{values[0]}" in every row' if values else "is empty"
    elif isinstance(target, Text) and len(values) > max(5 if is_guess else 20, len(rows) // 2):
        fault = f"has {len(values):,} different texts in {len(rows):,} rows, so it holds neither classes nor numbers"
    elif is_guess and isinstance(target, Text) and holds_dates(target):
        fault = "holds dates"
    elif is_guess and (_NO_TARGET_NAME(str(name)) or _counts_rows(rows)):
        fault = "seems to number or divide the rows"
    else:
        return
    if name is None:
        raise InputError(f"the target {fault}. Check the file's labels.")
    others = ", ".join(rows.columns[:40]) + (", …" if len(rows.columns) > 40 else "")
    which = "the last column" if is_guess else "the target"
    raise InputError(f'{which}, "{name}", {fault}. Name the column to predict with --target: {others}.')


def _counts_rows(rows: Rows) -> bool:
    return isinstance(rows.target, np.ndarray) and len(rows) >= 10 and bool((np.diff(rows.target) == 1).all())


def _features(rows: Rows) -> dict[str, Column]:
    """Sparse rows are passed over: they can have millions of columns."""
    if not isinstance(rows.numbers, np.ndarray):
        return {}
    names = [name for name in rows.columns if name not in rows.text]
    return dict(zip(names, np.ascontiguousarray(rows.numbers.T), strict=True)) | rows.text


def _numeric_columns(rows: Rows) -> dict[str, np.ndarray]:
    columns = _features(rows) | {str(rows.schema.target): rows.target}
    return {name: column for name, column in columns.items() if isinstance(column, np.ndarray)}
