"""Small seeded problems for the tests."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from optbench.optimizers import OPTIMIZERS
from optbench.problem import LOSSES
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.training.driver import train
from optbench.training.settings import Choice, Training


def random_rows(rows=37, features=6, outputs=1, kind="margin", density=0.6, seed=0):
    """Features with some zeros, and targets shaped (rows, outputs)."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features)) * (rng.random((rows, features)) < density)
    signal = X @ rng.normal(size=(features, outputs)) + rng.normal(size=(rows, outputs)) + 0.3
    if kind == "residual":
        return X, signal
    best = signal > 0 if outputs == 1 else signal == signal.max(axis=1, keepdims=True)
    return X, np.where(best, 1.0, -1.0)


def objective_for(loss="logistic", sparse=False, weighted=False, l2=0.05, loss_parameters=None, data=None, **model):
    X, targets = random_rows(kind=LOSSES[loss].kind, **(data or {}))
    weights = np.random.default_rng(1).uniform(0.2, 2, len(X))
    sample = Sample(csr_array(X) if sparse else X, targets, weights / weights.mean() if weighted else None)
    return Objective(sample, CompiledLoss(loss, loss_parameters), l2=l2, **model)


def scattered(objective, places):
    """The same sparse problem, with its features at `places` among 5,000, of which no row has the others."""
    X = objective.train.X
    wide = csr_array((X.data, places[X.indices].astype(np.int32), X.indptr), shape=(X.shape[0], 5000))
    return replace(objective, train=replace(objective.train, X=wide))


def fit(objective, optimizer, parameters=None, seed=0, schedule="constant", **training):
    schedule = schedule if isinstance(schedule, Choice) else Choice(schedule)
    return train(objective, OPTIMIZERS[optimizer], [parameters or {}], Training(schedule=schedule, **training), seed)[0]
