"""Where units are performed: threads of this process, which share one copy of the data."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import _lru_cache_wrapper, lru_cache
from threading import get_ident
from typing import Any, Protocol, Self

import numpy as np
from threadpoolctl import threadpool_limits

from optbench.data.dataset import Dataset
from optbench.errors import InputError
from optbench.experiment.posing import Posed
from optbench.experiment.units import Unit
from optbench.training.driver import on_headway


class Workers(Protocol):
    @property
    def slots(self) -> int:
        """How many units can run at once. It may change during a run."""

    @property
    def headway(self) -> float:
        """The effort spent so far on unfinished units, where that is known."""

    def submit(self, unit: Unit) -> Future[Any]: ...


class WorkersUnusable(InputError):
    """It ends the run, where any other error costs only its unit."""


def poser(dataset: Callable[[str], Dataset], threads: int) -> "_lru_cache_wrapper[Posed]":
    """Poses problems on the data with their digest, and keeps those that the threads are likely to be on."""
    return lru_cache(4 * threads)(lambda key: Posed(key, dataset(key.dataset_digest)))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    def __init__(self, datasets: Mapping[str, Dataset], jobs: int) -> None:
        self.slots = jobs
        self._pose = poser(datasets.__getitem__, jobs)
        self._stop = np.zeros(1, np.uint8)
        self._pool = ThreadPoolExecutor(jobs)
        self._spent: dict[int, float] = {}  # by thread

    @property
    def headway(self) -> float:
        return sum(self._spent.copy().values())

    def __enter__(self) -> Self:
        # A threaded BLAS would fight the workers for cores, and round differently from one machine to the next.
        self._blas = threadpool_limits(1)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._stop[0] = 1
        # Kernels heed the flag at once, but Ctrl-C should not wait for a compiler or a factorisation.
        self._pool.shutdown(wait=error is not KeyboardInterrupt, cancel_futures=True)
        self._blas.restore_original_limits()

    def submit(self, unit: Unit) -> Future[Any]:
        return self._pool.submit(self._perform, unit, self._pose(unit.problem))

    def _perform(self, unit: Unit, posed: Posed) -> Any:
        on_headway.set(lambda share: self._spent.update({get_ident(): share * unit.effort}))
        try:
            return unit.perform(posed, self._stop)
        finally:
            self._spent.pop(get_ident(), None)
