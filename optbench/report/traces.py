"""An entry's curves, with its seeds lined up on the same passes."""

from dataclasses import dataclass

import numpy as np

from optbench.report.pooling import Entry


@dataclass(frozen=True)
class Trace:
    passes: np.ndarray
    seconds: np.ndarray  # the mean over seeds
    objective: np.ndarray  # a row per seed
    validation_loss: np.ndarray  # a row per seed


def trace(entry: Entry) -> Trace:
    """The seeds that reached their end; or, if none did, the stretch that all of them survived."""
    curves, ended = entry.source.curves, entry.is_sound.any()
    runs = entry.cells("run")[entry.is_sound] if ended else entry.cells("run")
    seeds = [rows for run in runs if len(rows := curves.rows(run))]
    if not seeds:
        return Trace(np.empty(0), np.empty(0), np.empty((1, 0)), np.empty((1, 0)))
    passes = [curves.numbers("passes", rows) for rows in seeds]
    grid = (max if ended else min)(passes, key=np.max)

    def lined_up(column: str) -> np.ndarray:
        # A seed that converged early stays where it stopped.
        return np.array(
            [np.interp(grid, x, curves.numbers(column, rows)) for x, rows in zip(passes, seeds, strict=True)]
        )

    return Trace(grid, lined_up("seconds").mean(axis=0), lined_up("objective"), lined_up("validation_loss"))
