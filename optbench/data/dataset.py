"""What the rest of optbench knows about data: prepared rows, and how they came to be."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import xxhash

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
    `weights` are above 0, and only their ratios matter. `X` may be a read-only map of a file.
    """

    X: np.ndarray | csr_array
    y: np.ndarray
    weights: np.ndarray | None = None

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """All that it holds."""
        X: Any = self.X
        matrix = {name: getattr(X, name) for name in ("indptr", "indices", "data")} if hasattr(X, "nnz") else {"X": X}
        return {"y": self.y, **matrix} | ({} if self.weights is None else {"weights": self.weights})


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

    @property
    def parts(self) -> dict[str, Part]:
        """Those that have rows."""
        parts = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: part for name, part in parts.items() if part}


def digest_of(parts: Mapping[str, Part]) -> str:
    digest = xxhash.xxh3_128()
    for name, part in parts.items():
        digest.update(f"{name}{part.X.shape}".encode())
        for array in part.arrays.values():
            digest.update(array.data)
    return digest.hexdigest()
