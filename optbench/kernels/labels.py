"""Line up a batch's targets with its scores, which are shaped (rows, lanes, outputs)."""

from typing import Any

from optbench.kernels.cache import inlined
from optbench.kernels.pointers import at


@inlined
def fill_labels(labels: Any, targets: Any, batch: Any, count: int, lanes: int) -> None:
    outputs, y = targets.shape[1], at(targets, 0)
    if lanes * outputs == 1:
        for r in range(count):
            labels[r] = y[batch[r]]
        return
    for r in range(count):
        for k in range(outputs):
            label, out = y[batch[r] * outputs + k], at(labels, r * lanes * outputs + k)
            for lane in range(lanes):
                out[lane * outputs] = label
