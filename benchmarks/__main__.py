"""Time SGD at batch 1 beside scikit-learn's SGDClassifier: the same epochs, one thread, float64."""

import time

import numpy as np
from sklearn.linear_model import SGDClassifier
from threadpoolctl import threadpool_limits

from benchmarks.shapes import SHAPES, signal
from optbench.optimizers import OPTIMIZERS
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.training.driver import train
from optbench.training.settings import Training

LR, L2 = 0.05, 1e-5


def race(name):
    X = SHAPES[name]()
    y = np.sign(signal(X))
    epochs = max(5, 500_000 // len(y))
    objective = Objective(Sample(X, y), CompiledLoss("logistic", {"base": np.e}), L2)
    peer = SGDClassifier("log_loss", alpha=L2, learning_rate="constant", eta0=LR, max_iter=epochs, tol=None)
    ours, theirs = [], []
    for seed in range(4):
        [trace] = train(objective, OPTIMIZERS["sgd"], [{"lr": LR}], Training(epochs, 1), seed)
        ours.append(trace.last_seconds)
        started = time.thread_time()
        peer.fit(X, y.ravel())
        theirs.append(time.thread_time() - started)
    reached = objective.value(np.c_[peer.coef_, peer.intercept_])
    print(
        f"{name:8} optbench {min(ours):.3f} s, scikit-learn {min(theirs):.3f} s: {min(theirs) / min(ours):.1f}x"
        f"   objectives {trace.objective[-1]:.4f} and {reached:.4f}"
    )


with threadpool_limits(1):
    for shape in SHAPES:
        race(shape)
