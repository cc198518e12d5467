"""Where an experiment's work is done, and whether earlier work counts. None of this changes a result."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from optbench.cache import cache_limit
from optbench.data.dataset import Dataset
from optbench.experiment.memory import Remembering
from optbench.experiment.observer import Observer
from optbench.experiment.workers import Threads, Workers, usable_cores


@dataclass(frozen=True)
class WorkerPool:
    jobs: int | None = None
    fresh: bool = False

    @contextmanager
    def start(self, datasets: Mapping[str, Dataset], observer: Observer) -> Iterator[Workers]:
        cache_limit()  # a mistake in it should show before the work, not after
        with Threads(datasets, self.jobs or usable_cores()) as workers:
            yield (remembering := Remembering(workers, self.fresh, observer))
        remembering.finish()
