"""Step rules: one SGD run, one mini-batch run, and 16 rates at once. One thread, float64, the same epochs."""

import itertools
from dataclasses import replace

import numpy as np

from benchmarks import shapes, step_peers
from benchmarks.race import US, one_core, race, report
from optbench.optimizers import OPTIMIZERS
from optbench.optimizers.optimizer import Task
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.training.settings import Training
from optbench.training.stepper import RuleStepper

L2 = 1e-5
# As the peers define them.
LOSSES = {"logistic": {"base": np.e}, "hinge": {}, "squared": {"scale": 0.5}, "huber": {"scale": 0.5}}
LOSSES["softmax"] = {"base": np.e}
RATES = {"sgd": 0.03, "momentum": 0.05, "adagrad": 0.3, "adam": 0.01}


def pose(shape, loss):
    compiled = CompiledLoss(loss, LOSSES[loss])
    if compiled.declared.kind == "residual":
        return Objective(Sample(shape.X, shapes.signal(shape.X)), compiled, L2)
    labels = shape.classes(5 if loss == "softmax" else 2)
    classes = np.arange(0 if loss == "softmax" or labels.max() > 1 else 1, labels.max() + 1)
    return Objective(Sample(shape.X, np.where(labels[:, None] == classes, 1.0, -1.0)), compiled, L2)


def ours(objective, rule, rates, batch_size, epochs):
    """Setting up, shuffling and stepping; like the peers, it evaluates nothing."""
    settings = [OPTIMIZERS[rule].defaults | {"lr": rate} for rate in rates]

    def train():
        task = Task(replace(objective), Training(epochs, batch_size), 0, np.zeros(1, np.uint8))  # with nothing cached
        return next(RuleStepper(task, OPTIMIZERS[rule], settings).stretches([epochs])).weights[0]

    return train


def like_objective(objective):
    def fault(*weights):
        us, them = (np.nanmin(objective.values(each() if callable(each) else each)) for each in weights)
        behind = us - them > 0.05 * abs(objective.start - them)
        return f"objectives {us:.4g}, {them:.4g}" + ": OURS IS WORSE" * bool(behind)

    return fault


def epochs_for(objective, batch_size, lanes=1):
    """Enough for a tenth of a second or so."""
    (outputs, width), n = objective.shape, len(objective.train)
    work = (objective.train.X.size + 40 * n + (batch_size > 1) * width * n / batch_size) * outputs * lanes**0.7
    return max(1, round(5e7 / work))


def sgd(shape):
    for loss in ("logistic", "hinge", "squared", "huber"):
        objective = pose(shape, loss)
        epochs, rate = max(2, epochs_for(objective, 1)), RATES["sgd"]
        entrants = {US: ours(objective, "sgd", [rate], 1, epochs)}
        entrants["scikit-learn"] = step_peers.scikit_learn(objective, [rate], epochs)
        if not shape.dense and loss != "huber" and objective.shape[0] == 1:
            entrants["Vowpal Wabbit"] = step_peers.vowpal_wabbit(objective, rate, epochs)
        yield race(f"{shape}, {loss}", entrants, like_objective(objective))


def minibatch(shape):
    """The losses take turns, so that the table stays short and each meets each rule on some shape."""
    losses = itertools.islice(itertools.cycle(LOSSES), shapes.NAMES.index(shape.name) * 3, None)
    for rule, loss in zip(("momentum", "adagrad", "adam"), losses, strict=False):
        objective = pose(shape, loss)
        epochs, rate = epochs_for(objective, 32), RATES[rule]
        entrants = {
            US: ours(objective, rule, [rate], 32, epochs),
            "JAX": step_peers.jax_optax(objective, rule, [rate], 32, epochs),
            "torch": step_peers.torch_optim(objective, rule, rate, 32, epochs),
        }
        yield race(f"{shape}, {rule}, {loss}", entrants, like_objective(objective))


def tuning(shape):
    objective = pose(shape, "logistic")
    # Adam on wide sparse data costs the width in every step and lane, so users would give it a larger batch.
    for rule, batch_size in (("sgd", 1), ("adam", 32 if objective.shape[1] < 5000 else 512)):
        epochs, rates = epochs_for(objective, batch_size, 16), RATES[rule] * np.logspace(-2, 1, 16)
        entrants = {US: ours(objective, rule, rates, batch_size, epochs)}
        if rule == "sgd":
            entrants["scikit-learn"] = step_peers.scikit_learn(objective, rates, epochs)
        if rule != "sgd" or objective.shape[1] < 5000:  # optax would touch every weight for each row
            entrants["JAX"] = step_peers.jax_optax(objective, rule, rates, batch_size, epochs)
        yield race(f"{shape}, {rule}, batch {batch_size}", entrants, like_objective(objective), rounds=2)


def _section(title, cells_of, mean_target, worst_target):
    def main(names, seed):
        with one_core():
            cells = (cell for name in names for cell in cells_of(shapes.load(name, seed)))
            report(title, cells, mean_target, worst_target)

    return main


SECTIONS = {
    "sgd": _section("One SGD run, batch 1", sgd, 3, 2),
    "minibatch": _section("One run of momentum, AdaGrad or Adam, batch 32", minibatch, 3, 1.2),
    "tuning": _section("Tuning 16 rates", tuning, 4, 2),
}
