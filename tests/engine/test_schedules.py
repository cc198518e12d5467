import numpy as np
import pytest

from optbench.optimizers import OPTIMIZERS, SCHEDULES
from optbench.problem.objective import Sample
from optbench.training.driver import train
from optbench.training.pace import Pace
from optbench.training.settings import Choice, Training
from tests.problems import objective_for, random_rows

STEPS = np.arange(1.0, 201)  # 40 epochs of 5 steps
TORCH = {
    "constant": ({}, "ConstantLR", {"factor": 1}),
    "linear": ({}, "LinearLR", {"start_factor": 1, "end_factor": 0, "total_iters": 200}),
    "step": ({"every": 3}, "StepLR", {"step_size": 15, "gamma": 0.5}),
    "cosine": ({}, "CosineAnnealingLR", {"T_max": 200}),
    "warm_restarts": ({"every": 2, "growth": 3}, "CosineAnnealingWarmRestarts", {"T_0": 10, "T_mult": 3}),
    "cyclical": ({}, "CyclicLR", {"base_lr": 0.1, "max_lr": 1, "step_size_up": 25, "cycle_momentum": False}),
    "one_cycle": ({}, "OneCycleLR", {"max_lr": 1, "total_steps": 200, "cycle_momentum": False}),
}


def choice(name, **parameters):
    return Choice(name, tuple((SCHEDULES[name].defaults | parameters).items()))


def factors(name, warmup=0, **parameters):
    return Pace(Training(40, 8, schedule=choice(name, **parameters), warmup=warmup), 37).factors(STEPS, 0)


@pytest.mark.parametrize("name", TORCH)
def test_matches_torch(name):
    torch = pytest.importorskip("torch")
    ours, kind, theirs = TORCH[name]
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    scheduler, expected = getattr(torch.optim.lr_scheduler, kind)(optimizer, **theirs), []
    for _ in STEPS:
        expected += scheduler.get_last_lr()
        optimizer.step()
        scheduler.step()
    np.testing.assert_allclose(factors(name, **ours), expected, atol=1e-12)


def test_closed_forms():
    assert factors("inverse_time")[[0, 3]].tolist() == [1, 0.25]
    assert factors("inverse_sqrt")[[0, 3]].tolist() == [1, 0.5]
    assert factors("warm_restarts")[[0, 25, 50]] == pytest.approx([1, 0.5, 1])
    assert (factors("cosine", warmup=2) / factors("cosine"))[[0, 4, 9, 10]] == pytest.approx([0.1, 0.5, 1, 1])


def by_hand(objective, validation, sizes, factor):
    """SGD on rows in order, with a batch size for each epoch, and dev-decay by `factor`."""
    X, y, w = np.c_[objective.train.X, np.ones(37)], objective.train.targets[:, 0], np.zeros(7)
    lr, best = 0.1, np.inf
    for size in sizes:
        for rows in np.split(np.arange(37), range(size, 37, size)):
            w = w - lr * 2 * X[rows].T @ (X[rows] @ w - y[rows]) / len(rows)
        loss = np.mean((validation.scores(w[None]) - validation.targets) ** 2)
        lr, best = lr if loss < best else lr * factor, min(best, loss)
    return w


@pytest.mark.parametrize(
    ("schedule", "sizes", "factor"),
    [
        (choice("batch_growth", every=2, factor=4), [1, 1, 4, 4, 16, 16, 37, 37, 37], 1),
        (choice("dev_decay", factor=0.5), [1] * 9, 0.5),
        (choice("dev_decay", factor=0.5), [4] * 9, 0.5),
    ],
)
def test_batch_growth_and_dev_decay(schedule, sizes, factor):
    objective, validation = objective_for("squared", l2=0), Sample(*random_rows(kind="residual", seed=1))
    training = Training(9, sizes[0], "cyclic", schedule)
    _, trace = train(objective, OPTIMIZERS["sgd"], [{"lr": 0.001}, {"lr": 0.1}], training, 0, validation)
    np.testing.assert_allclose(trace.weights[0], by_hand(objective, validation, sizes, factor), atol=1e-12)
    assert trace.epochs.tolist() == list(range(10))


def test_early_stopping_ends_on_the_best_epoch_after_its_patience():
    objective = objective_for(l2=0)
    flipped = objective.train.targets * np.where(np.arange(37) % 6, 1, -1)[:, None]
    full, stopped = (
        train(objective, OPTIMIZERS["gd"], [{"lr": 1.0}], training, 0, Sample(objective.train.X, flipped))[0]
        for training in (Training(100), Training(100, early_stopping=4))
    )
    best = full.validation_loss.argmin()
    assert 1 < best < 90
    assert (stopped.last_epoch, stopped.status) == (best + 4, "finished")
    assert stopped.objective[-1] == pytest.approx(full.objective[best])
