"""Time optbench and its peers in turn, check that they did like work, and sum up."""

import os
import time
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

US = "optbench"


@dataclass(frozen=True)
class Cell:
    name: str
    seconds: float
    peer: str
    peer_seconds: float
    remark: str = ""

    @property
    def ratio(self):
        return self.peer_seconds / self.seconds


@contextmanager
def one_core():
    """Threads that a peer starts meanwhile inherit the limit."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)


def race(name, entrants, fault, rounds=3):
    """The best time of each entrant, a function with no arguments, over interleaved rounds.

    A first round, which pays for compiling, is not timed unless it shows a peer to be far behind. `fault` takes
    what optbench and a peer returned, and says why their work was not alike, if it was not.
    """
    first, results = {}, {}
    for who, work in entrants.items():
        first[who], results[who] = timed(work)
    best = dict.fromkeys(entrants, np.inf)
    for _ in range(rounds):
        leader = min(min(best[who], first[who]) for who in entrants if who != US)
        for who, work in entrants.items():
            if who == US or best[who] == np.inf or best[who] < 2 * leader:
                best[who] = min(best[who], timed(work)[0])
    peer = min((who for who in entrants if who != US), key=best.get)
    return Cell(name, best[US], peer, best[peer], fault(results[US], results[peer]))


def timed(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def report(title, cells, mean_target, worst_target):
    """Print a Markdown table as its cells arrive."""
    print(f"\n### {title}\n\n| case | optbench | fastest peer | its time | ratio | |\n|---|--:|---|--:|--:|---|")
    done = []
    for cell in cells:
        done.append(cell)
        times = f"{cell.seconds:.3g} s | {cell.peer} | {cell.peer_seconds:.3g} s"
        print(f"| {cell.name} | {times} | {cell.ratio:.1f}x | {cell.remark} |", flush=True)
    if done:
        mean, worst = np.exp(np.mean([np.log(cell.ratio) for cell in done])), min(done, key=lambda cell: cell.ratio)
        print(
            f"\nGeometric mean {mean:.2f}x (target {mean_target}x: {'met' if mean >= mean_target else 'MISSED'}). "
            f"Worst {worst.ratio:.2f}x, {worst.name} (target {worst_target}x: "
            f"{'met' if worst.ratio >= worst_target else 'MISSED'}).",
            flush=True,
        )
