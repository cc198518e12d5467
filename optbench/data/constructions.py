"""Generators of problems that papers construct to make a point."""

import numpy as np

from optbench.data.memory import require_room
from optbench.data.rows import Rows, numbered_columns, sparse_rows
from optbench.data.spec import DatasetSpec

_SHARED = 3


def wilson(spec: DatasetSpec) -> Rows:
    """Wilson et al. (2017), section 3.3: the label, two ones, then ones in columns that no other row uses."""
    count, share = (spec.generator_settings[key] for key in ("rows", "positive_share"))
    require_room(count, 5 * count, 8 * count, "Lower `rows`.", "dataset.rows")
    target = np.where(np.arange(count) < round(share * count), 1.0, -1.0)
    private = np.where(target > 0, 1, 5)
    starts = np.concatenate([[0], np.cumsum(_SHARED + private)])
    width = _SHARED + int(private.sum())
    place_in_row = np.arange(starts[-1]) - np.repeat(starts[:-1], _SHARED + private)
    columns = place_in_row.astype(np.int32)
    columns[place_in_row >= _SHARED] = np.arange(_SHARED, width)
    values = np.ones(starts[-1])
    values[starts[:-1]] = target
    return Rows(numbered_columns(width), sparse_rows(values, columns, starts, width), target)


def quadratic(spec: DatasetSpec) -> Rows:
    """Under half the squared loss, the Hessian is diagonal and every weight's optimum is 1."""
    width, condition = (spec.generator_settings[key] for key in ("features", "condition"))
    require_room(width, width, None, "Lower `features`.", "dataset.features")
    lengths = np.sqrt(width * np.geomspace(1 / condition, 1, width))
    return Rows(numbered_columns(width), np.diag(lengths), lengths)


def unit_sphere(spec: DatasetSpec) -> Rows:
    """Rows of length 1 make the smoothness of every row's loss known, and so the steps that theory prescribes."""
    count, width = (spec.generator_settings[key] for key in ("rows", "features"))
    require_room(count, width, None, "Lower `rows` or `features`.", "dataset.rows")
    rng = np.random.default_rng(spec.seed)
    X = rng.standard_normal((count, width))
    X /= np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]
    target = np.where(rng.logistic(size=count) < 2 * X.sum(axis=1), 1.0, -1.0)
    return Rows(numbered_columns(width), X, target)


CONSTRUCTIONS = {each.__name__: each for each in (wilson, quadratic, unit_sphere)}
