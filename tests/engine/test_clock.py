"""Compiling is not counted as run time. The clock here is a counter, so nothing depends on speed."""

from types import SimpleNamespace

import numba

from optbench.kernels import clock


def test_the_work_clock_stands_still_while_numba_compiles(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(clock, "time", SimpleNamespace(thread_time=lambda: now[0]))

    def slow_to_compile():
        pass

    @numba.extending.overload(slow_to_compile)
    def _():
        now[0] += 100
        return lambda: 1

    started = clock.work_clock()
    assert numba.njit(lambda: slow_to_compile())() == 1
    now[0] += 2
    assert now[0] > 100
    assert round(clock.work_clock() - started, 6) == 2
