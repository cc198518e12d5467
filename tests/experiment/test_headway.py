import numpy as np

import optbench
from optbench.experiment import workers
from optbench.training import driver


def test_headway_grows_during_one_unit_and_is_gone_after_it(monkeypatch):
    pools, seen = [], []
    enter, add = workers.Threads.__enter__, driver._Recorder.add
    monkeypatch.setattr(workers.Threads, "__enter__", lambda self: pools.append(self) or enter(self))
    monkeypatch.setattr(driver._Recorder, "add", lambda *given: seen.append(pools[0].headway) or add(*given))
    config = {"dataset": "breast_cancer", "model": "linear_classifier", "loss": "logistic", "optimizer": "lbfgs"}
    optbench.run(config | {"training": {"epochs": 8}, "seeds": 1}, jobs=1, fresh=True)
    assert seen[0] == 0 and len(seen) > 3 and all(np.diff(seen) > 0) and seen[-1] <= 8
    assert pools[0].headway == 0
