"""One run's stay on one worker: its data and plugins, each fetched once, and dropped when its client has gone."""

import asyncio
import pickle
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  It brings a BLAS of its own, and only one that is loaded can be limited.
from distributed.utils import sync
from threadpoolctl import threadpool_limits

from optbench.errors import InputError
from optbench.experiment.cluster.parcels import CATALOGS, unpack
from optbench.experiment.workers import poser
from optbench.plugins.checks import check
from optbench.training.driver import Stopped

_POLL_SECONDS = 0.25
_visits: dict[tuple[str, str], "Visit"] = {}
_arriving = Lock()


class Unfit(Exception):
    """This worker lacks something that the run needs."""


def visit_of(run: str, worker: Any) -> "Visit":
    with _arriving:
        if (visit := _visits.get((run, worker.id))) is None:
            visit = _visits[run, worker.id] = Visit(run, worker)
            worker.loop.add_callback(visit.stay)
        return visit


class Visit:
    def __init__(self, run: str, worker: Any) -> None:
        self._run, self._worker = run, worker
        self._parcels: dict[str, Any] = {}
        self._aliases: set[tuple[str, str]] = set()
        self._fetching, self._stop = Lock(), np.zeros(1, np.uint8)
        self._pose = poser(self._parcel, worker.state.nthreads)
        threadpool_limits(1)  # for good: runs may overlap, so none can know when to lift it

    def perform(self, pickled: bytes) -> Any:
        unit = pickle.loads(pickled)
        loss = replace(unit.problem.loss, name=self._alias("loss", unit.problem.loss.name))
        unit = replace(unit, problem=replace(unit.problem, loss=loss))
        if unit.optimizers:
            unit = replace(unit, optimizer=self._alias("optimizer", unit.optimizer))
        return unit.perform(self._pose(unit.problem), self._stop)

    async def stay(self) -> None:
        with suppress(OSError):  # without a scheduler, the run is over too
            while (await self._worker.scheduler.optbench_status(run=self._run))[0]:
                await asyncio.sleep(_POLL_SECONDS)
        self._stop[0] = 1
        del _visits[self._run, self._worker.id]
        await asyncio.to_thread(self._forget)

    def _forget(self) -> None:
        with self._fetching:
            for kind, alias in self._aliases:
                del CATALOGS[kind][alias]
            self._parcels.clear()
            self._pose.cache_clear()

    def _alias(self, kind: str, name: str) -> str:
        """A plugin goes by a name that only this run knows, since another client may use its name for other code."""
        if name in CATALOGS[kind] and CATALOGS[kind][name].built_in:
            return name
        try:
            plugin = self._parcel(f"{kind} {name}")
        except ImportError as error:
            raise Unfit(f"cannot load the {kind} {name} ({error})") from error
        alias = f"{name} of {self._run} on {self._worker.id}"
        with self._fetching:
            if self._stop[0]:
                raise Stopped
            if (kind, alias) not in self._aliases:
                self._aliases.add((kind, alias))
                CATALOGS[kind][alias] = plugin
                # The client has judged it. But how a jitted helper rounds depends on who calls it first, so
                # the same calls must come first here.
                with suppress(InputError):
                    check(plugin, alias=alias)
        return alias

    def _parcel(self, name: str) -> Any:
        def fetch(key: str) -> Any:
            return sync(self._worker.loop, self._worker.scheduler.optbench_get, run=self._run, key=key)

        with self._fetching:
            if name not in self._parcels:
                self._parcels[name] = unpack(name, fetch)
            return self._parcels[name]
