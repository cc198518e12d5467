"""From labels as they are spelled to classes in order."""

from collections.abc import Sequence
from decimal import Context, Decimal

import numpy as np

from optbench.data.categories import match
from optbench.data.cells import in_sorted_order, is_number, plainly
from optbench.data.rows import Column, Text
from optbench.errors import InputError, suggestion

_FEW_CLASSES, _MOST_NUMBERED_CLASSES = 20, 100
_EXACT = Context(prec=1000, traps=[])
_NO = ("nein", "nee", "nej", "nei", "нет")  # these sort after their word for yes


def _value(label: str) -> str:
    """The same for "+1", "1" and "1.0", which are one class; exact, so that long codes stay apart."""
    return str(_EXACT.normalize(Decimal(label)) or 0) if is_number(label) else label


def as_labels(target: Column) -> Text:
    """Each class keeps its first spelling, so that a code such as 007 is predicted as it was written."""
    if isinstance(target, np.ndarray):
        values, codes = np.unique(target, return_inverse=True)
        return Text(tuple(map(plainly, values.tolist())), codes)
    first: dict[str, str] = {}
    return target.renamed([first.setdefault(_value(level), level) for level in target.levels])


def _places(labels: Text, classes: Sequence[str]) -> np.ndarray:
    return match(labels.renamed(list(map(_value, labels.levels))), list(map(_value, classes)))


def find_classes(labels: Text, positive: str | None) -> tuple[str, ...]:
    """The classes in sorted order, but with the positive one last."""
    # Which spelling of "Yes" a file happens to show must not decide the positive class.
    classes = in_sorted_order(labels.present())
    if not all(map(is_number, classes)):
        classes.sort(key=lambda label: (label.casefold() not in _NO, label.casefold()))
    if len(classes) < 2:
        message = f'the target has one class, "{classes[0]}", and a classifier needs two. Check `target`.'
        raise InputError(message, "dataset.target")
    if len(classes) > max(_FEW_CLASSES, len(labels) // 2):
        raise InputError(
            f"the target has {len(classes):,} different values in {len(labels):,} rows, so they are not "
            "classes. Use linear_regressor, or set another `target`.",
            "dataset.target",
        )
    if positive is not None and len(classes) > 2:
        message = f"`positive` chooses between two classes, and the target has {len(classes):,}. Remove it"
        raise InputError(f"{message}; or, for one class against the rest, make a column of two.", "dataset.positive")
    if positive is not None:
        (index,) = _places(Text.of([positive]), classes)
        if index < 0:
            raise InputError(f'no row has the label "{positive}". {suggestion(positive, classes)}', "dataset.positive")
        classes.append(classes.pop(index))
    return tuple(classes)


def refuse_amounts(classes: Sequence[str], column: str | None) -> None:
    """Many numbers are a regressor's target, and would cost a classifier a model each.

    A format that names no `column` is made for learning, and there a run of whole numbers is a set of classes.
    """
    if len(classes) <= _FEW_CLASSES or not all(map(is_number, classes)):
        return
    values = np.array(classes, dtype=float)
    is_numbering = column is None and np.ptp(values) < 2 * len(values)
    if (values % 1).any() or (len(values) > _MOST_NUMBERED_CLASSES and not is_numbering):
        remedy = "number them from 0" if column is None else f'list "{column}" under `categorical`'
        raise InputError(
            f"the target has {len(values):,} different numbers, {values.min():g} to {values.max():g}, which look "
            f"like amounts. Use linear_regressor; or, if they are classes, {remedy}.",
            "dataset.target",
        )


def class_indices(target: Column, classes: Sequence[str]) -> np.ndarray:
    labels = as_labels(target)
    indices = _places(labels, classes)
    if indices.min() < 0:
        label = labels.levels[labels.codes[indices.argmin()]]
        advice = suggestion(label, classes)
        if (undotted := match(Text.of([label.rstrip(".")]), classes)[0]) >= 0:
            advice = f'It is "{classes[undotted]}" with a dot at the end. Remove the dots from the test file\'s labels.'
        raise InputError(f'the test label "{label}" is not among the training labels. {advice}', "dataset.test_path")
    return indices.astype(np.float64)
