"""A dataset whose file need not exist, because its content is at hand."""

from __future__ import annotations

from typing import TYPE_CHECKING

from optbench.data.spec import DatasetSpec

if TYPE_CHECKING:
    from optbench.data.readers.arrays import Arrays


class InMemory(DatasetSpec):
    """`path` is where the arrays are stored, if the results are."""

    _arrays: Arrays

    @classmethod
    def of(cls, spec: DatasetSpec, arrays: Arrays) -> InMemory:
        held = cls.model_validate(dict(spec))
        held._arrays = arrays
        return held

    @property
    def arrays(self) -> Arrays:
        return self._arrays
