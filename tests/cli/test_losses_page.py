"""The tables of docs/losses.md say what the code does."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from sklearn import linear_model, svm
from sklearn.base import RegressorMixin

from optbench.problem import LOSSES

PAGE = (Path(__file__).parents[2] / "docs" / "losses.md").read_text(encoding="utf-8")
EQUIVALENTS = re.findall(r"^\| `([^`]+)` \| (l[l12, ]+) \| `([^`]+)` \|", PAGE, re.M)


def test_every_loss_is_listed_with_its_properties():
    rows = re.findall(r"^\| `(\w+)` \|.*\| (yes|no) \| (yes|no) \| (yes|no) \|", PAGE, re.M)
    stated = {name: [word == "yes" for word in words] for name, *words in rows}
    built_in = [loss for loss in LOSSES.values() if loss.function.__module__ == "optbench.problem.losses"]
    assert stated == {loss.name: [loss.convex, loss.smooth, loss.bounds_zero_one] for loss in built_in}
    assert len(EQUIVALENTS) == 12


@pytest.mark.parametrize(("loss", "penalties", "estimator"), EQUIVALENTS)
def test_scikit_learn_fits_the_same_model(run, loss, penalties, estimator):
    random, rows = np.random.default_rng(0), 61
    X = random.normal(size=(rows, 3))
    y = X @ [1, -1, 0.1] + 0.5 + random.normal(size=rows)
    strengths = {name: {"l1": 0.05, "l2": 0.1}[name] for name in penalties.split(", ")}
    theirs = eval(estimator, vars(linear_model) | vars(svm) | strengths | {"n": rows})
    classifies = not isinstance(theirs, RegressorMixin)
    y = np.digitize(y, [0, 1.5] if "softmax" in loss else [0]) if classifies else y
    stochastic = estimator.startswith("SGD")
    patient = {"tol": None, "max_iter": 5000, "random_state": 0} if stochastic else {"tol": 1e-10, "max_iter": 10**6}
    theirs.set_params(**{key: value for key, value in patient.items() if key in theirs.get_params()}).fit(X, y)

    np.savez("rows.npz", X=X, y=y)
    results = run(
        dataset={"path": "rows.npz", "split": "none", "standardize": False},
        model={"name": "linear_classifier" if classifies else "linear_regressor", "l2": 0} | strengths,
        loss=yaml.safe_load(loss),
        optimizer="exact",
        seeds=1,
    )
    with np.load(results.folder / "models" / f"{results.metrics['run'][0]}.npz") as ours:
        np.testing.assert_allclose(ours["coef"], theirs.coef_.squeeze(), atol=3e-3 if stochastic else 1e-5)
