"""Whether a target holds classes or amounts."""

import re

import numpy as np

from optbench.data.dataset import Task

MOST_CODED_CLASSES = 30
_CLASS_NAME = re.compile(r"(?<![a-z])(?:class|label|category|type|species|digit|cluster)(?![a-z])|类", re.I)
_AMOUNT_NAME = re.compile(
    r"(?<![a-z])(?:quality|rating|score|grade|stars|count|num|number|age|years?|days|price|total)(?![a-z])|评分|数量",
    re.I,
)


def task_of_numbers(target: np.ndarray, name: str | None) -> tuple[Task, str]:
    """The task of a numeric target, and the reason. `name` is None in a format that names no columns."""
    values, counts = np.unique(target[~np.isnan(target)], return_counts=True)
    if len(values) == 2:
        return "classification", "the target has two values"
    # A matrix format is made for learning, and there a long run of whole numbers is still a set of classes.
    few = len(values) <= min(MOST_CODED_CLASSES if name else 1000, counts.sum() / 3)
    if not few or (values % 1).any():
        return "regression", f"the target is a number, with {len(values):,} different values"
    span = f"the target's {len(values)} whole numbers, {values[0]:g} to {values[-1]:g},"
    is_numbering = values[0] in (-1, 0, 1) and (np.diff(values) == 1).all()
    thins_out = len(values) > 4 and 20 * counts[-1] < counts.max()  # as counts and ratings do
    if _CLASS_NAME.search(name or "") or (is_numbering and not thins_out and not _AMOUNT_NAME.search(name or "")):
        return "classification", f"{span} look like classes; if they are amounts, use linear_regressor and squared"
    return "regression", f"{span} look like amounts; if they are classes, use linear_classifier and softmax"
