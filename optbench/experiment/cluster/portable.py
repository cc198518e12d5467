"""What the scheduler and the workers run before optbench is known to be there. It is sent to them by value."""

from typing import Any

from distributed import SchedulerPlugin


class Depot(SchedulerPlugin):
    """Holds a run's parcels on the scheduler, where they outlive any worker, until its client goes for any reason."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client
        self.pieces: dict[str, Any] = {}

    async def start(self, scheduler: Any) -> None:
        scheduler.handlers["optbench_put"] = lambda run, key, piece: scheduler.plugins[run].pieces.update({key: piece})
        scheduler.handlers["optbench_get"] = lambda run, key: scheduler.plugins[run].pieces[key]
        scheduler.handlers["optbench_status"] = lambda run: (run in scheduler.plugins, scheduler.total_nthreads)

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            self.pieces.clear()
            scheduler.remove_plugin(self.name)


def difference(expected: tuple[str, str]) -> str:
    """How the optbench of this process differs from that version and engine; empty if it does not."""
    try:
        from optbench import __version__

        if __version__ != expected[0]:
            return f"has optbench {__version__}, not {expected[0]}"
        from optbench.experiment.memory import engine_digest
    except ImportError as error:
        return f"cannot import optbench ({error})"
    return "" if engine_digest() == expected[1] else f"has other code ({engine_digest()}) than here ({expected[1]})"


def attempt(expected: tuple[str, str], run: str, unit: bytes) -> tuple[str, Any]:
    """Why this worker is unfit, or else the unit's result. It may have joined after the others were checked."""
    from distributed import get_worker

    worker = get_worker()
    if fault := difference(expected):
        return f"{worker.address} {fault}", None
    from optbench.experiment.cluster.visit import Unfit, visit_of

    try:
        return "", visit_of(run, worker).perform(unit)
    except Unfit as error:
        return f"{worker.address} {error}", None
