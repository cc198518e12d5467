"""What goes by the validation loss after each epoch: early stopping, and the dev-decay schedule."""

from collections.abc import Iterator

import numpy as np

from optbench.kernels.clock import off_the_clock
from optbench.optimizers import SCHEDULES
from optbench.optimizers.optimizer import Task
from optbench.problem.objective import Sample
from optbench.training.stepper import Stretch


def watched(
    every_epoch: Iterator[Stretch], task: Task, validation: Sample, rates: np.ndarray, checkpoints: np.ndarray
) -> Iterator[Stretch]:
    """Pass on the checkpoints, cutting `rates` in place. A run that may stop early is alone, and ends on its best."""
    objective, training = task.objective, task.training
    decays = SCHEDULES[training.schedule.name].follows_validation
    best, best_weights, best_epoch = np.full(len(rates), np.inf), None, 0
    wanted, unreported = set(checkpoints.tolist()), None
    for stretch in every_epoch:
        epoch = int(stretch.epochs[0])
        with off_the_clock(), np.errstate(all="ignore"):
            losses = validation.mean_losses(objective.loss, stretch.weights[0])
        improved, best = losses < best, np.fmin(losses, best)
        if decays:
            rates[~improved] *= dict(training.schedule.parameters)["factor"]
        if improved[0]:
            best_weights, best_epoch = stretch.weights, epoch
        elif (
            training.early_stopping
            and best_weights is not None
            and (epoch - best_epoch >= training.early_stopping or epoch >= training.epochs or stretch.converged)
        ):
            yield stretch._replace(weights=best_weights, converged=False)
            return
        unreported = None if epoch in wanted else stretch
        if unreported is None:
            yield stretch
    if unreported:
        yield unreported
