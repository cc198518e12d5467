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
    sound = entry.sound
    points = entry.curves[entry.curves["run"].isin((entry.runs if sound.empty else sound)["run"])]
    if points.empty:
        return Trace(np.empty(0), np.empty(0), np.empty((1, 0)), np.empty((1, 0)))
    run = points["run"].to_numpy()
    seeds = [run == each for each in dict.fromkeys(run)]
    passes = points["passes"].to_numpy(float)
    grid = (min if sound.empty else max)((passes[seed] for seed in seeds), key=np.max)

    def lined_up(column: str) -> np.ndarray:
        # A seed that converged early stays where it stopped.
        values = points[column].to_numpy(float)
        return np.array([np.interp(grid, passes[seed], values[seed]) for seed in seeds])

    return Trace(grid, lined_up("seconds").mean(axis=0), lined_up("objective"), lined_up("validation_loss"))
