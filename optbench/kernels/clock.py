"""The clock that times runs: a thread's own processor time, less what is not the run's own work."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class _Pauses(event.Listener, threading.local):
    depth, since, spent = 0, 0.0, 0.0

    def on_start(self, _: object = None) -> None:
        self.depth += 1
        if self.depth == 1:
            self.since = time.thread_time()

    def on_end(self, _: object = None) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.spent += time.thread_time() - self.since


# Compiling, and loading from the cache, both happen under numba's one lock.
event.register("numba:compiler_lock", _pauses := _Pauses())


def work_clock() -> float:
    """Waiting for the GIL or for a core does not count either."""
    return time.thread_time() - _pauses.spent


@contextmanager
def off_the_clock() -> Iterator[None]:
    _pauses.on_start()
    try:
        yield
    finally:
        _pauses.on_end()
