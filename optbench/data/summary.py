"""The lines that tell the user what was read and decided."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from optbench.data.preparation import Preparation
from optbench.data.rows import Rows
from optbench.data.spec import DatasetSpec


def summarize(
    spec: DatasetSpec,
    parts: Mapping[str, Rows],
    classes: Sequence[str],
    preparation: Preparation,
    scaled: bool,
) -> Iterator[str]:
    train = parts["train"]
    sizes = ", ".join(f"{len(rows):,} {name}" for name, rows in parts.items())
    storage = "sparse " if train.is_sparse else ""
    total = sum(map(len, parts.values()))
    yield f"{total:,} rows ({sizes}), {len(preparation.features):,} {storage}features"
    yield from train.notes
    if len(classes) == 2:
        yield f'positive class: "{classes[1]}", against "{classes[0]}"'
    elif classes:
        yield f"{len(classes)} classes: {_some(classes)}"
    if preparation.levels:
        yield f"one-hot: {_some([f'{name} ({len(levels)})' for name, levels in preparation.levels.items()])}"
    for name, levels in preparation.levels.items():
        if alike := _look_alikes(levels):
            yield f'in column "{name}", "{alike[0]}" and "{alike[1]}" count as different categories'
    unseen = sum(
        int((column.index_in(preparation.levels[name]) < 0).sum())
        for rows in parts.values()
        for name, column in rows.text.items()
    )
    if unseen:
        yield f"held-out cells with a category that no training row has: {unseen:,}"
    if scaled and preparation.factor.size:
        yield "numeric columns: " + ("standardised" if preparation.centre.any() else "scaled, not centred")
        numeric = [name for name in preparation.columns if name not in preparation.levels]
        if constant := [name for name, factor in zip(numeric, preparation.factor, strict=True) if not factor]:
            yield f"constant in the training rows, so set to 0: {_some(constant)}"
        if spec.sparsity and (spec.condition or 1) > 1:
            yield "scaling sparse columns undoes `condition`; `standardize: false` keeps it"
    if spec.label_noise or spec.outliers:
        yield f"corrupted: {'all parts' if spec.corrupt == 'all' else 'training rows only'}"


def _look_alikes(levels: Sequence[str]) -> tuple[str, str] | None:
    """Two levels that differ only in letter case, width or a final dot."""
    seen: dict[str, str] = {}
    for level in levels:
        first = seen.setdefault(unicodedata.normalize("NFKC", level).casefold().rstrip("."), level)
        if first != level:
            return first, level
    return None


def _some(names: Sequence[str], shown: int = 6) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")
