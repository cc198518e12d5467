"""The most that float32 could give. Half the features move the same bytes, in as many vector instructions."""

from benchmarks.command import LOGISTIC, seconds_by_part
from benchmarks.race import one_core
from benchmarks.scaling import workplace


def _parts(rows, features, tuning):
    dataset = {"name": "synthetic_classification", "rows": rows, "features": features}
    config = LOGISTIC | {"dataset": dataset, "optimizer": ["sgd", "adam"], "tuning": tuning, "training": {"epochs": 10}}
    with workplace() as folder, one_core():
        return min((seconds_by_part(config, folder) for _ in range(2)), key=lambda spent: spent.total())


def float32(shapes, seed):
    print("\n### The most that float32 could give\n")
    print("| case | training | on half the features | ratio | the run's other work | ratio with it |")
    print("|---|--:|--:|--:|--:|--:|")
    for rows, features in ((500_000, 54), (50_000, 1000)):
        for tuning, tuned in (({}, "tuned"), ("none", "fixed rates")):
            spent, halved = _parts(rows, features, tuning), _parts(rows, features // 2, tuning)["training"]
            training, other = spent.pop("training"), spent.total()
            print(
                f"| {rows:,}×{features:,}, {tuned} | {training:.2f} s | {halved:.2f} s | {training / halved:.2f}x "
                f"| {other:.2f} s | {(training + other) / (halved + other):.2f}x |",
                flush=True,
            )


SECTIONS = {"float32": float32}
