"""Where an experiment's work is done, and whether earlier work counts. None of this changes a result."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec

from optbench.cache import cache_limit
from optbench.data.dataset import Dataset
from optbench.errors import InputError
from optbench.experiment.memory import Remembering
from optbench.experiment.observer import Observer
from optbench.experiment.workers import Threads, Workers, usable_cores


@dataclass(frozen=True)
class WorkerPool:
    jobs: int | None = None
    fresh: bool = False
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.scheduler is None:
            return
        if not isinstance(self.scheduler, str):
            raise InputError(f'the scheduler must be an address such as "tcp://HOST:8786", not {self.scheduler!r}.')
        if self.jobs is not None:
            raise InputError("give jobs or a scheduler, not both. A cluster's threads are set by `dask worker`.")
        if find_spec("distributed") is None:
            raise InputError('a scheduler needs Dask. Install it with: pip install "optbench[dask]"')

    @contextmanager
    def start(self, datasets: Mapping[str, Dataset], observer: Observer, tally: bool = True) -> Iterator[Workers]:
        """With `tally`, the observer hears at the end how much was reused."""
        cache_limit()  # a mistake in it should show before the work, not after
        with self._workers(datasets, observer) as workers:
            yield (remembering := Remembering(workers, self.fresh, observer))
        remembering.finish(tally)

    def _workers(self, datasets: Mapping[str, Dataset], observer: Observer) -> AbstractContextManager[Workers]:
        if self.scheduler is None:
            return Threads(datasets, self.jobs or usable_cores())
        from optbench.experiment.cluster.client import Cluster

        return Cluster(self.scheduler, datasets, observer)
