"""Keep each finished unit on disk, so that running again does only what is missing."""

import pickle
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import xxhash

from optbench.cache import cache_root, code_digest, prune, recall, remember, shelf
from optbench.experiment.observer import Observer
from optbench.experiment.units import Unit
from optbench.experiment.workers import Workers
from optbench.kernels.fingerprint import revision
from optbench.optimizers import OPTIMIZERS
from optbench.problem import LOSSES


def engine_digest() -> str:
    """Of all the built-in code that can change a unit's result."""
    packages = ("kernels", "problem", "optimizers", "solvers", "training", "optimum", "experiment", "plugins")
    return f"{code_digest(*packages)}, numba {numba.__version__}, numpy {np.__version__}"


class Remembering:
    """Workers that first look in the cache. Failures are not kept, so they are tried again."""

    def __init__(self, workers: Workers, fresh: bool, observer: Observer) -> None:
        self._workers, self._fresh, self._observer = workers, fresh, observer
        self._revision = cache(revision)
        self._reused = self._asked = self._written = 0
        self._warned = False

    @property
    def slots(self) -> int:
        return self._workers.slots

    @property
    def headway(self) -> float:
        return self._workers.headway

    def submit(self, unit: Unit) -> Future[Any]:
        if not type(unit).__module__.startswith(f"{__package__}."):  # `engine_digest` covers no other unit's code
            return self._workers.submit(unit)
        path, result = self._path(unit), Future[Any]()
        self._asked += 1
        if not self._fresh and (stored := recall(path)):
            self._reused += 1
            result.set_result(pickle.loads(stored))
            return result

        def keep(done: Future[Any]) -> None:
            if done.cancelled():
                result.cancel()
            elif error := done.exception():
                result.set_exception(error)
            else:
                try:
                    self._store(path, done.result())
                finally:
                    result.set_result(done.result())

        self._workers.submit(unit).add_done_callback(keep)
        return result

    def finish(self, tally: bool) -> None:
        if tally and self._reused:
            self._observer.notice(
                f"Reused {self._reused:,} of {self._asked:,} units of work from earlier runs; --fresh recomputes them."
            )
        prune(self._written)

    def _path(self, unit: Unit) -> Path:
        rules = [LOSSES[unit.problem.loss.name], *(OPTIMIZERS[name] for name in unit.optimizers)]
        key = repr((unit, engine_digest(), [self._revision(rule) for rule in rules]))
        return shelf("units", unit.problem.digest) / xxhash.xxh3_128_hexdigest(key.encode())

    def _store(self, path: Path, result: Any) -> None:
        try:
            remember(path, payload := pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
            self._written += len(payload)
        except OSError as error:
            if not self._warned:
                self._warned = True
                self._observer.notice(
                    f"Cannot write to the cache in {cache_root()}: {error.strerror}. The run goes on, but cannot be "
                    "resumed if it is cut off. OPTBENCH_CACHE names another folder."
                )
