"""How much of one core's memory bandwidth and arithmetic peak the dense cells use, and so what is left to gain."""

import numpy as np

from benchmarks import shapes, steps
from benchmarks.race import one_core, timed


def fastest(work):
    return min(timed(work)[0] for _ in range(4))


def main(names, seed):
    with one_core():
        stream, square = np.ones(1 << 26), np.ones((1500, 1500))
        bandwidth = stream.nbytes / fastest(lambda: stream @ stream)
        peak = 2 * len(square) ** 3 / fastest(lambda: square @ stream[: square.size].reshape(square.shape))
        print("\n### Share of the machine\n")
        print(f"One core streams {bandwidth / 1e9:.1f} GB/s, and multiplies matrices at {peak / 1e9:.0f} GFLOP/s.")
        print("Only a row's bytes and its two products are counted, not the loss or the rule.\n")
        print("| case | ns a row | of bandwidth | of arithmetic |\n|---|--:|--:|--:|")
        for shape in (shapes.load(name, seed) for name in ("tiny", "tall", "wide", "fresh-dense") if name in names):
            objective, (rows, width) = steps.pose(shape, "logistic"), shape.X.shape
            for rule, batch_size, lanes in (("sgd", 1, 1), ("adam", 32, 1), ("sgd", 1, 16), ("adam", 32, 16)):
                epochs = steps.epochs_for(objective, batch_size, lanes)
                row = fastest(steps.ours(objective, rule, [0.01] * lanes, batch_size, epochs)) / epochs / rows
                memory = f"{8 * width / row / bandwidth:.0%}" if shape.X.nbytes > 1 << 25 else "in cache"
                case = f"{shape}, {rule}, batch {batch_size}" + ", 16 rates" * (lanes > 1)
                print(f"| {case} | {row * 1e9:.0f} | {memory} | {4 * width * lanes / row / peak:.0%} |", flush=True)


SECTIONS = {"roofline": main}
