"""Workers on other machines, reached through a Dask scheduler."""

import asyncio
import logging
import pickle
import platform
import re
from collections.abc import Coroutine, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, Self
from uuid import uuid4

import cloudpickle
from distributed import Client

from optbench import __version__
from optbench.data.dataset import Dataset
from optbench.errors import InputError
from optbench.experiment.cluster import portable
from optbench.experiment.cluster.parcels import pack
from optbench.experiment.memory import engine_digest
from optbench.experiment.observer import Observer
from optbench.experiment.units import Unit
from optbench.experiment.workers import WorkersUnusable
from optbench.optimizers import OPTIMIZERS
from optbench.problem import LOSSES

CONNECT_SECONDS = 3
_POLL_SECONDS = 0.5
_ADDRESS = re.compile(r"((tcp|tls)://)?[^\s/]+:(?P<port>\d{1,5})")

cloudpickle.register_pickle_by_value(portable)
_attempt = pickle.loads(cloudpickle.dumps(portable.attempt))  # Dask would send the original by its name


class Cluster:
    def __init__(self, address: str, datasets: Mapping[str, Dataset], observer: Observer) -> None:
        if not (match := _ADDRESS.fullmatch(address)) or int(match["port"]) > 65535:
            raise InputError(f'the scheduler must be an address such as tcp://HOST:8786, not "{address}".')
        self.slots, self.headway = 1, 0.0
        self._address, self._datasets, self._observer = address, datasets, observer
        self._run, self._code = f"optbench-{uuid4().hex}", (__version__, engine_digest())
        self._sent: set[str] = set()
        self._threads: int | None = None

    def __enter__(self) -> Self:
        try:
            self._client: Any = Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, RuntimeError, TypeError) as error:
            raise InputError(
                f"cannot reach a Dask scheduler at {self._address} ({error}). "
                "Start one with `dask scheduler`, and give the address that it prints."
            ) from error
        try:
            self._check_machines()
            self._client.register_plugin(portable.Depot(self._run, self._client.id))
            self._client.sync(self._count_threads)
        except BaseException:
            self._client.close()
            raise
        self._watching = self._in_background(self._watch())
        return self

    def __exit__(self, *_: object) -> None:
        # Leaving is all it takes: the scheduler drops the tasks and the depot, and the workers see that and stop.
        self._watching.cancel()
        # Closing cuts off any attempt to reconnect, which Dask would log with a traceback.
        (log := logging.getLogger("distributed.client")).addFilter(_has_no_traceback)
        try:
            self._client.close()
        finally:
            log.removeFilter(_has_no_traceback)

    def submit(self, unit: Unit) -> Future[Any]:
        if self._client.status != "running":
            raise self._lost()
        try:
            self._send(unit.problem.dataset_digest, self._datasets[unit.problem.dataset_digest])
            for catalog, names in ((LOSSES, [unit.problem.loss.name]), (OPTIMIZERS, unit.optimizers)):
                for name in (name for name in names if not catalog[name].built_in):
                    self._send(f"{catalog.kind} {name}", catalog[name])
        except OSError as error:
            raise self._lost() from error
        # Dask learns how long tasks take by the first word of their keys.
        key = f"{type(unit).__name__}-{uuid4().hex}"
        task = self._client.submit(_attempt, self._code, self._run, pickle.dumps(unit), key=key)
        return self._in_background(self._result(task))

    def _check_machines(self) -> None:
        """Python first: code that is sent by value means nothing to another version of it."""
        versions, ours = self._client.get_versions(), platform.python_version_tuple()[:2]
        for name, found in {self._address: versions["scheduler"], **versions["workers"]}.items():
            if (theirs := tuple(found["host"]["python"].split(".")[:2])) != ours:
                raise _unfit(f"{name} has Python {'.'.join(theirs)}, not {'.'.join(ours)}")
        for name, fault in self._client.run(portable.difference, self._code, on_error="ignore").items():
            if fault:
                raise _unfit(f"{name} {fault}")

    def _send(self, name: str, value: Any) -> None:
        if name in self._sent:
            return
        try:
            for key, piece in pack(name, value):
                self._client.sync(self._client.scheduler.optbench_put, run=self._run, key=key, piece=piece)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"cannot send the {name} to the cluster: {error}. Keep that object out of what the plugin uses."
            ) from error
        self._sent.add(name)

    def _in_background(self, work: Coroutine[Any, Any, Any]) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(work, self._client.loop.asyncio_loop)

    async def _result(self, task: Any) -> Any:
        try:
            fault, result = await task
        except (CancelledError, asyncio.CancelledError) as error:
            raise self._lost() from error
        except Exception as error:
            if self._client.status != "running":
                raise self._lost() from error
            raise
        finally:
            task.release()
        if fault:
            raise _unfit(fault)
        return result

    async def _watch(self) -> None:
        with suppress(OSError):
            while self._client.status == "running":
                await self._count_threads()
                await asyncio.sleep(_POLL_SECONDS)

    async def _count_threads(self) -> None:
        _, threads = await self._client.scheduler.optbench_status(run=self._run)
        if threads and not self._threads:
            self._observer.notice(f"Running on the cluster at {self._address}.")
        elif not threads and self._threads != 0:
            self._observer.notice(f"The cluster has no workers. Waiting for one: `dask worker {self._address}`.")
        self._threads, self.slots = threads, max(threads, 1)

    def _lost(self) -> WorkersUnusable:
        return WorkersUnusable(f"lost the scheduler at {self._address}. Finished work is kept: run again to go on.")


def _has_no_traceback(record: logging.LogRecord) -> bool:
    return not record.exc_info


def _unfit(fault: str) -> WorkersUnusable:
    return WorkersUnusable(f"in the cluster, {fault}. Install the same packages there as here, and restart it.")
