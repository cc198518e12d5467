"""The lines that tell the user what was read and decided."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from optbench.data.blocks import in_threads, row_blocks
from optbench.data.preparation import Preparation
from optbench.data.rows import Rows
from optbench.data.spec import DatasetSpec

_STEERED = {
    "column": 'split: as column "{}" says',
    "group": 'split: rows with the same "{}" stay together',
    "time": 'split: the rows latest in "{}" are held out',
}


def summarize(
    spec: DatasetSpec,
    parts: Mapping[str, Rows],
    targets: Mapping[str, np.ndarray],
    classes: Sequence[str],
    preparation: Preparation,
    scaled: bool,
    unused: Mapping[str, int],
) -> Iterator[str]:
    """`parts` are not yet prepared. `unused` counts the rows that were left out, by what they have."""
    train = parts["train"]
    sizes = ", ".join(f"{len(rows):,} {name}" for name, rows in parts.items())
    storage = "sparse " if train.is_sparse or preparation.is_wide else ""
    total = sum(map(len, parts.values()))
    width = len(preparation.features)
    yield f"{total:,} rows ({sizes}), {width:,} {storage}feature{'s' * (width != 1)}"
    yield from train.notes
    for fault, count in unused.items():
        yield f"left out: {count:,} row{'s' * (count > 1)} with {fault}"
    for reason in dict.fromkeys(train.left_out.values()):
        names = [f'"{name}"' for name, each in train.left_out.items() if each == reason]
        yield f"left out: {first_few(names)} ({reason})"
    if spec.split and len(parts) > 1:
        yield from (_STEERED[kind].format(name) for kind, name in spec.split.steering.items())
    if train.weights is not None:
        source = f' from column "{spec.weight}"' if spec.weight else ""
        yield f"row weights{source}: {train.weights.min():g} to {train.weights.max():g} in the training rows"
        if any(rows.weights is None for rows in parts.values()):
            yield "the test rows have no weights, so they count alike"
    if classes:
        yield from _classes(classes, targets)
    if levels := preparation.levels:
        yield f"one-hot: {first_few([f'{name} ({len(each)})' for name, each in levels.items()])}"
    for name, each in levels.items():
        if alike := _look_alikes(each):
            yield f'in column "{name}", "{alike[0]}" and "{alike[1]}" count as different categories'
    yield from describe_gaps(parts.values(), preparation)
    if preparation.degree > 1:
        yield f"powers of numeric columns: up to {preparation.degree}"
    if scaled and preparation.scaling.factor.size:
        yield from _scaling(preparation)
        if spec.sparsity and (spec.condition or 1) > 1:
            yield "scaling sparse columns undoes `condition`; `standardize: false` keeps it"
    if spec.label_noise or spec.outliers:
        yield f"corrupted: {'all parts' if spec.corrupt == 'all' else 'training rows only'}"


def describe_gaps(parts: Collection[Rows], preparation: Preparation) -> Iterator[str]:
    """Count the cells that are missing, or hold a category that no training row has."""
    by_mean, by_commonest, own_level, unseen = (Counter[str]() for _ in range(4))
    for rows in parts:
        if (gaps := _missing_numbers(rows)).any():
            numeric = [name for name in rows.columns if name not in rows.text]
            by_mean.update(dict(zip(numeric, gaps.tolist(), strict=True)))
        for name, column in rows.text.items():
            categories = preparation.categories[name]
            (own_level if "" in categories.levels else by_commonest)[name] += int(column.missing().sum())
            unseen[name] += int((categories.positions(column) < 0).sum())
    for heading, counts in {
        "missing cells imputed with the training mean": by_mean,
        "missing cells imputed with the commonest category": by_commonest,
        "missing cells imputed as a category of their own": own_level,
        "cells with an unseen category, which no training row has": unseen,
    }.items():
        if found := (+counts).most_common():
            yield f"{heading}: {counts.total():,}, in {first_few([f'{name} ({count:,})' for name, count in found])}"


def _missing_numbers(rows: Rows) -> np.ndarray:
    X = rows.numbers
    if not isinstance(X, np.ndarray):
        return np.bincount(X.indices[np.isnan(X.data)], minlength=X.shape[1])
    blocks = [X[block] for block in row_blocks(X, 2**18)]
    gapped = compress(blocks, in_threads(lambda cells: np.isnan(cells).any(), blocks))
    return sum((np.isnan(cells).sum(axis=0) for cells in gapped), np.zeros(X.shape[1], dtype=int))


def _classes(classes: Sequence[str], targets: Mapping[str, np.ndarray]) -> Iterator[str]:
    if len(classes) == 2:
        yield f'positive class: "{classes[1]}", against "{classes[0]}"'
    else:
        yield f"{len(classes)} classes: {first_few(classes)}"
    for name, y in targets.items():
        absent = np.flatnonzero(np.bincount(y.astype(int), minlength=len(classes)) == 0)
        if absent.size:
            yield f"no {name} row has the class " + first_few([f'"{classes[index]}"' for index in absent.tolist()])


def _scaling(preparation: Preparation) -> Iterator[str]:
    yield "numeric columns: " + ("standardised" if preparation.scaling.centred else "scaled, not centred")
    factor = (preparation.power_scaling or preparation.scaling).factor
    if not factor.all():
        unused = [preparation.features[position] for position in preparation.numeric_positions[factor == 0]]
        cause = "constant" if preparation.degree == 1 else "with too few different values"
        yield f"{cause} in the training rows, so set to 0: {first_few(unused)}"


def _look_alikes(levels: Sequence[str]) -> tuple[str, str] | None:
    """Two levels that differ only in letter case, width or a final dot."""
    seen: dict[str, str] = {}
    for level in levels:
        first = seen.setdefault(unicodedata.normalize("NFKC", level).casefold().rstrip("."), level)
        if first != level:
            return first, level
    return None


def first_few(names: Sequence[str], shown: int = 6) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")
