"""Record what torch.optim does, so that the tests can compare without torch.

Run `python -m tests.engine.record_torch` from the repository's root.
"""

import json
from pathlib import Path

import numpy as np

from tests.problems import random_rows

RECORDING = Path(__file__).with_name("torch_trajectories.json")
L2, STEPS = 0.05, 100
BATCH = 8  # 37 rows make five steps an epoch, and the last batch is short

# Our name and parameters, then torch's. Where both are empty, the defaults are under test.
CASES = {
    "gd": ("gd", {"lr": 0.3}, "SGD", {"lr": 0.3}),
    "subgradient": ("subgradient", {"lr": 0.3}, "SGD", {"lr": 0.3}),
    "sgd": ("sgd", {}, "SGD", {}),
    "sgd-fast": ("sgd", {"lr": 0.2}, "SGD", {"lr": 0.2}),
    "momentum": ("momentum", {"lr": 0.05}, "SGD", {"lr": 0.05, "momentum": 0.9}),
    "nesterov": ("nesterov", {"lr": 0.05}, "SGD", {"lr": 0.05, "momentum": 0.9, "nesterov": True}),
    "adagrad": ("adagrad", {}, "Adagrad", {}),
    "adadelta": ("adadelta", {}, "Adadelta", {}),
    "rmsprop": ("rmsprop", {}, "RMSprop", {}),
    "rmsprop-own": ("rmsprop", {"rho": 0.8, "eps": 1e-3}, "RMSprop", {"alpha": 0.8, "eps": 1e-3}),
    "adam": ("adam", {}, "Adam", {}),
    "adam-own": ("adam", {"lr": 0.1, "beta1": 0.7, "beta2": 0.9}, "Adam", {"lr": 0.1, "betas": (0.7, 0.9)}),
}
SCHEDULES = ("constant", "linear")


def torch_trajectory(case, schedule):
    """The weights, then the intercept, after every 20 steps on the logistic loss."""
    import torch

    name, _, kind, arguments = CASES[case]
    X, y = (torch.tensor(array) for array in random_rows())
    w = torch.zeros(X.shape[1], dtype=torch.float64, requires_grad=True)
    b = torch.zeros(1, dtype=torch.float64, requires_grad=True)
    optimizer = getattr(torch.optim, kind)([{"params": [w]}, {"params": [b], "weight_decay": 0}], **arguments)
    decay = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda done: (
            (1 - done / STEPS if schedule == "linear" else 1) / ((done + 1) ** 0.5 if name == "subgradient" else 1)
        ),
    )
    batches = torch.arange(len(X)).split(len(X) if name in ("gd", "subgradient") else BATCH)
    path = []
    for step in range(STEPS):
        rows = batches[step % len(batches)]
        optimizer.zero_grad()
        loss = torch.nn.functional.softplus(-y[rows, 0] * (X[rows] @ w + b)).mean() / np.log(2)
        (loss + L2 / 2 * w @ w).backward()
        optimizer.step()
        decay.step()
        if step % 20 == 19:
            path.append([*w.tolist(), b.item()])
    return path


if __name__ == "__main__":
    lines = (f'"{case} {s}": {json.dumps(torch_trajectory(case, s))}' for case in CASES for s in SCHEDULES)
    RECORDING.write_text("{\n" + ",\n".join(lines) + "\n}\n")
