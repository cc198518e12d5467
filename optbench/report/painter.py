"""Draw charts in a second process, which loads matplotlib on a spare core while this one imports and trains.

That process only turns pickled charts into bytes. It writes no results, and ends when its input closes, so nothing is
left behind however this one ends.
"""

import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from subprocess import DEVNULL, PIPE, Popen
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from optbench.report.charts import Chart

Pictures = tuple[dict[str, bytes], list[str]]  # by file name; and any message for the user
Painter = Callable[[Sequence["Chart"]], Callable[[], Pictures]]  # begins to draw; what it returns waits for the end

# It must import what this process would, not what happens to lie in the current folder.
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"


def paint_here(charts: Sequence["Chart"]) -> Callable[[], Pictures]:
    from optbench.report.drawing import render_charts

    return partial(render_charts, charts)


@contextmanager
def second_process() -> Iterator[Painter]:
    """A painter for one set of charts."""
    command = [sys.executable, "-c", _START, *sys.path]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as process, ThreadPoolExecutor(1) as waiter:

        def paint(charts: Sequence["Chart"]) -> Callable[[], Pictures]:
            exchange = waiter.submit(process.communicate, pickle.dumps(charts))

            def finish() -> Pictures:
                answer, _ = exchange.result()
                # If it failed, drawing here either works or shows why.
                return paint_here(charts)() if process.returncode else pickle.loads(answer)

            return finish

        try:
            yield paint
        finally:
            process.kill()


def _serve() -> None:
    gc.disable()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads would spin on the cores that train
    answer, sys.stdout = sys.stdout.buffer, sys.stderr
    from optbench.report.drawing import render_charts

    gc.freeze()
    gc.enable()
    pickle.dump(render_charts(pickle.load(sys.stdin.buffer)), answer)
    answer.flush()
    os._exit(0)  # the other process is waiting, and there is nothing to tidy
