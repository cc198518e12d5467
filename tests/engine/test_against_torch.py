import json

import numpy as np
import pytest

from optbench.optimizers import OPTIMIZERS
from optbench.training.settings import Choice, Training
from optbench.training.stepper import RuleStepper, as_run
from tests.engine.record_torch import BATCH, CASES, L2, RECORDING, SCHEDULES, STEPS, torch_trajectory
from tests.problems import objective_for

pytestmark = [pytest.mark.parametrize("case", CASES), pytest.mark.parametrize("schedule", SCHEDULES)]


def our_trajectory(case, schedule, sparse=False):
    name, parameters = CASES[case][:2]
    rule, objective = OPTIMIZERS[name], objective_for(l2=L2, sparse=sparse)
    epochs = STEPS if rule.full_batch else STEPS // 5
    training = as_run(rule, Training(epochs, BATCH, "cyclic", Choice(schedule)), len(objective.train))
    stepper = RuleStepper(objective, rule, [rule.defaults | parameters], training, 0, np.zeros(1, np.uint8))
    return np.concatenate([s.weights[:, 0, 0] for s in stepper.stretches(np.arange(1, 6) * epochs // 5)])


@pytest.mark.parametrize("sparse", [False, True])
def test_matches_recorded_torch(case, schedule, sparse):
    recorded = json.loads(RECORDING.read_text())[f"{case} {schedule}"]
    np.testing.assert_allclose(our_trajectory(case, schedule, sparse), recorded, rtol=0, atol=1e-10)


def test_matches_live_torch(case, schedule):
    pytest.importorskip("torch")
    np.testing.assert_allclose(our_trajectory(case, schedule), torch_trajectory(case, schedule), rtol=0, atol=1e-10)
