import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LinearRegression

from optbench.optimum import solve
from tests.cli.test_run import RAW, T6

UNPENALISED = {"name": "linear_classifier", "l2": 0}
NATURAL = {"name": "logistic", "base": "e"}
REGRESSOR = {"model": "linear_regressor", "loss": "squared"}
SAHEART = ["sbp", "tobacco", "ldl", "famhist", "obesity", "alcohol", "age"]
PUBLISHED = {
    "nist_longley": ({"skip_rows": 60, "target": "col1"}, REGRESSOR),
    "nist_filip": ({"skip_rows": 60, "target": "col1", "polynomial": 10}, REGRESSOR),
    "stackloss_lad": ({"target": "STACKLOSS"}, REGRESSOR | {"loss": "absolute"}),
    "stackloss_huber": ({"target": "STACKLOSS"}, REGRESSOR | {"loss": {"name": "huber", "delta": 3.282760054025966}}),
    "engel_q50": ({}, REGRESSOR | {"loss": "absolute"}),
    "engel_q75": ({}, REGRESSOR | {"loss": {"name": "quantile", "tau": 0.75}}),
    "prostate_ols": ({"path": "prostate.csv"}, REGRESSOR),
    "saheart_logit": ({"features": SAHEART}, {"model": UNPENALISED}),
    "spambase_logit": ({}, {"model": UNPENALISED}),
}


def coefficients(results, run):
    stored = np.load(results.folder / "models" / f"{run}.npz")
    return np.r_[stored["intercept"], stored["coef"]]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("name", PUBLISHED)
def test_exact_reproduces_published_fits(run, shared_data, name, standardize):
    fit = next(each for each in json.loads((shared_data / "published.json").read_text()) if each["id"] == name)
    if name == "prostate_ols":
        table = pd.read_csv(shared_data / fit["file"], sep=r"\s+")
        X = table[fit["names"][1:]]
        ((X - X.mean()) / X.std()).assign(y=table["lpsa"])[table["train"] == "T"].to_csv("prostate.csv", index=False)
    dataset, keys = PUBLISHED[name]
    dataset = {"path": shared_data / fit["file"], "split": "none", "standardize": standardize} | dataset
    results = run(dataset=dataset, optimizer="exact", seeds=1, **keys)
    np.testing.assert_allclose(coefficients(results, "exact-seed0"), fit["published"], **fit["tolerance"])
    assert (results.optima["status"][0], results.metrics["status"][0]) == ("certified", "converged")
    if name == "spambase_logit":
        assert 2 * 4601 * np.log(2) * results.optima["optimum"][0] == pytest.approx(1815.765, abs=1e-3)


def test_the_gap_is_to_the_optimum_and_not_to_the_best_run(run):
    Path("t6.csv").write_text(T6)
    entry = {"name": "gd", "lr": 1e-3}
    results = run(
        dataset={"path": "t6.csv", **RAW}, model=UNPENALISED, loss=NATURAL, optimizer=entry, training={"epochs": 3}
    )
    assert results.optima.loc[0, ["optimum", "lower_bound"]].tolist() == pytest.approx([0.6365141683] * 2)
    assert results.metrics["gap"][0] == results.curves["gap"][3] == pytest.approx(0.0566, abs=1e-4)
    assert results.references.set_index("reference")["objective"]["constant"] == pytest.approx(np.log(2))


def test_separable_rows_are_called_unattained(run):
    optimum = run(model=UNPENALISED).optima.iloc[0]
    assert (optimum["status"], optimum["optimum"]) == ("unattained", 0)
    assert "l2" in optimum["note"]


def test_a_spent_budget_gives_the_best_value_seen(run, monkeypatch):
    certified = run().optima.iloc[0]
    monkeypatch.setattr(solve, "LEAST_WORK", 0)
    monkeypatch.setattr("optbench.experiment.running.PASSES_PER_EPOCH", 1)
    results = run("--fresh")
    cut = results.optima.iloc[0]
    assert (cut["status"], cut["optimum"]) == ("best_seen", results.curves["objective"].min())
    assert cut["lower_bound"] < certified["optimum"] < cut["optimum"]


def test_l1_and_bounds_reach_every_entry(run):
    results = run(model={"name": "linear_classifier", "l1": 0.02, "bounds": [0, 0.5]}, optimizer=["sgd", "exact"])
    stepped, solved = (
        np.load(results.folder / "models" / f"{name}-seed0.npz")["trained"][0] for name in ("sgd", "exact")
    )
    for weights in (stepped[:-1], solved[:-1]):
        assert 0 == weights.min() < weights.max() <= 0.5
    assert solved[-1] < 0
    assert results.metrics["gap"].between(0, 0.05).all()


def test_test_rows_decide_nothing(run):
    table = load_breast_cancer(as_frame=True).frame
    table[:400].to_csv("train.csv", index=False)
    found = []
    for test in (table[400:], table[400:].assign(target=1 - table["target"])):
        test.to_csv("test.csv", index=False)
        dataset = {"path": "train.csv", "test_path": "test.csv"}
        results = run(
            dataset=dataset, loss=["hinge", "logistic"], optimizer=["sgd", "adam", "gd"], tuning={"goal": "validation"}
        )
        found.append((results.trials, pd.read_csv(results.folder / "comparison.csv")))
    pd.testing.assert_frame_equal(found[0][0], found[1][0], check_exact=True)
    decided = ["problem", "optimizer", "rank", "winner", "lr"]
    pd.testing.assert_frame_equal(found[0][1][decided], found[1][1][decided])
    assert found[0][1]["test_accuracy"].min() > 0.8 > 0.2 > found[1][1]["test_accuracy"].max()


def test_ranges_are_searched_under_the_same_cap(run):
    ranged = {"name": "adam", "lr": {"log_uniform": [1e-5, 1e-3]}, "batch_size": {"log_uniform": [4, 64]}}
    results = run(optimizer=[ranged, {"name": "sgd", "lr": [1e-4, 1e-3, 1e-2]}], tuning={"trials": 12})
    tried = results.trials.query("optimizer == 'adam' and stage == 'grid'")
    assert len(tried) == 12
    assert np.histogram(np.log10(tried["lr"]), 2, (-5, -3))[0].tolist() == [6, 6]
    assert {type(json.loads(each)["batch_size"]) for each in tried["settings"]} == {int}
    assert results.metrics["edge"].iloc[-1] == "lr"


@pytest.mark.parametrize(("rate", "cap", "tried"), [({}, 6, 2), ({"lr": 0.01}, 3, 3), ({}, 12, 4), ({}, None, 4)])
def test_a_cap_that_leaves_out_listed_settings_says_so(run, rate, cap, tried):
    results = run(optimizer={"name": "adam", "beta1": [0.1, 0.5, 0.8, 0.9]} | rate, tuning={"trials": cap})
    assert results.trials["settings"].map(lambda each: json.loads(each)["beta1"]).nunique() == tried
    assert (f"lets adam try {tried} of its 4 listed settings" in " ".join(run.last.err.split())) == (tried < 4)


def test_folds_validate_on_every_row_but_the_test_rows(run):
    results = run(loss=["hinge", "logistic"], optimizer="exact", folds=4)
    assert results.folds.groupby("problem")["fold"].count().tolist() == [4, 4]
    assert results.folds["validation_auc"].between(0.95, 1).all()
    assert len(results.influences["hinge", "exact", "cv_auc"]) == 569 - 114


def test_refit_trains_the_winner_on_all_rows_for_predict(run, cli):
    table = load_diabetes(as_frame=True).frame
    table.to_csv("d.csv", index=False)
    results = run(dataset="d.csv", optimizer="exact", refit=True, **REGRESSOR)
    X = table.drop(columns="target")
    predicted = pd.read_csv(io.StringIO(cli("predict", results.folder, "d.csv").out))["prediction"]
    np.testing.assert_allclose(predicted, LinearRegression().fit(X, table["target"]).predict(X))
