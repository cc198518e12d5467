"""What the rest of optbench knows about data: prepared rows, and how they came to be."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np
    from scipy.sparse import csr_array

    from optbench.data.preparation import Preparation

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Part:
    """The training, validation or test rows.

    `X` is C-contiguous float64, or CSR with float64 values, sorted int32 columns and no stored zeros.
    `y` is float64: an index into `Dataset.classes`, or the target less `Preparation.target_offset`.
    `weights` are above 0, and only their ratios matter.
    """

    X: np.ndarray | csr_array
    y: np.ndarray
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class Dataset:
    train: Part
    validation: Part | None
    test: Part | None
    classes: tuple[str, ...]  # empty for regression; of two, the positive class comes second
    preparation: Preparation
    digest: str  # of the prepared numbers in all three parts
    file_digests: dict[str, str]  # of the bytes of each file read, by absolute path
    summary: tuple[str, ...]  # what was read and decided, a line each
