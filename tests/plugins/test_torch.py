import numpy as np
import pytest
from scipy import sparse

import optbench
from optbench.optimizers import OPTIMIZERS
from optbench.problem.compiled import CompiledLoss
from optbench.problem.objective import Objective, Sample
from optbench.training.driver import train
from optbench.training.settings import Choice, Training

torch = pytest.importorskip("torch")


def objective(store=np.asarray, **model):
    random = np.random.default_rng(0)
    X, y, weights = random.normal(size=(50, 4)), random.choice([-1.0, 1.0], (50, 1)), random.uniform(1, 2, 50)
    return Objective(Sample(store(X), y, weights / weights.mean()), CompiledLoss("logistic"), 0.01, **model)


@pytest.mark.parametrize(("kind", "name"), [("Adam", "adam"), ("AdamW", "adamw")])
@pytest.mark.parametrize(
    ("model", "training"),
    [
        ({}, Training(15, 7)),
        ({"l1": 0.01, "low": -0.05, "high": 0.1}, Training(15, 7, "replacement", Choice("linear"), warmup=2)),
        ({"store": sparse.csr_array, "intercept": False}, Training(15, "full", average=0.5)),
    ],
)
def test_a_wrapped_optimizer_equals_the_built_in_one(kind, name, model, training):
    schedule = training.schedule.name
    defaults = tuple(optbench.optimizers.SCHEDULES[schedule].defaults.items())
    training = Training(**vars(training) | {"schedule": Choice(schedule, defaults)})
    wrapped = optbench.torch_optimizer(getattr(torch.optim, kind))
    setting = {"lr": 0.02, "beta1": 0.8, "weight_decay": 0.1}
    (ours,), (theirs,) = (
        train(objective(**model), each, [setting], training, 3) for each in (OPTIMIZERS[name], wrapped)
    )
    np.testing.assert_allclose(theirs.weights, ours.weights, rtol=0, atol=1e-10)
    np.testing.assert_allclose(theirs.objective, ours.objective, rtol=1e-10)
    assert "torch" in wrapped.remark({})


def test_a_schedule_that_it_cannot_follow_is_refused(run):
    optbench.torch_optimizer(torch.optim.SGD)
    run(optimizer={"name": "torch_sgd", "schedule": "dev_decay"}, status=2)
    assert "cannot follow dev_decay" in run.last.err


def test_every_call_of_the_closure_is_charged():
    wrapped = optbench.torch_optimizer(torch.optim.LBFGS, max_iter=3, max_eval=9, tolerance_grad=0, tolerance_change=0)
    (trace,) = train(objective(), wrapped, [{}], Training(7, "full"), 0)
    assert trace.passes.tolist() == [0, 3, 6]
