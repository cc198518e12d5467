"""Many classes, from a file to predictions, against scikit-learn."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from optbench.data.load import load_dataset
from optbench.data.spec import DatasetSpec

L2 = 0.05
SOFTMAX, LOGISTIC = ({"name": name, "base": "e"} for name in ("softmax", "logistic"))


@pytest.fixture
def flowers(cli):
    iris = datasets.load_iris()
    frame = pd.DataFrame(iris.data, columns=list("abcd")).assign(kind=iris.target_names[iris.target])
    frame.to_csv("flowers.csv", index=False)
    return frame


def reference(rows, l2=L2):
    return LogisticRegression(C=1 / (rows * l2), solver="newton-cholesky", tol=1e-12)


def fit(run, loss, split="none", **keys):
    dataset = {"path": "flowers.csv", "target": "kind", "split": split, "standardize": False}
    model = {"name": "linear_classifier", "l2": L2}
    return run(**{"dataset": dataset, "model": model, "loss": loss, "optimizer": "exact", "seeds": 1} | keys)


def stored(results):
    with np.load(results.folder / "models" / f"{results.metrics['run'][0]}.npz") as model:
        return dict(model)


def predicted(cli, file="flowers.csv"):
    finished = cli("predict", "results", file)
    assert finished.status == 0, finished.err
    return pd.read_csv(io.StringIO(finished.out))


@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_built_in_sets_are_scikit_learns(name):
    ours = load_dataset(DatasetSpec(name=name, split=None, standardize=False), "classification", True)
    theirs = getattr(datasets, f"load_{name}")()
    np.testing.assert_array_equal(ours.train.X, theirs.data)
    np.testing.assert_array_equal(ours.train.y, theirs.target)
    assert ours.classes == tuple(map(str, theirs.target_names))
    assert ours.preparation.features == tuple(theirs.feature_names)


@pytest.mark.parametrize("loss", [SOFTMAX, LOGISTIC], ids=["softmax", "against the rest"])
def test_coefficients_probabilities_and_scores(run, cli, flowers, loss):
    X, y = flowers[list("abcd")].to_numpy(), flowers["kind"].to_numpy(str)
    theirs = (reference(150) if loss is SOFTMAX else OneVsRestClassifier(reference(150))).fit(X, y)
    results = fit(run, loss)
    model, chances = stored(results), theirs.predict_proba(X)
    assert model["coef"].shape == (3, 4)
    assert list(model["classes"]) == list(theirs.classes_)
    np.testing.assert_allclose(X @ model["coef"].T + model["intercept"], theirs.decision_function(X), atol=1e-5)

    frame = predicted(cli)
    assert list(frame["prediction"]) == list(theirs.predict(X))
    np.testing.assert_allclose(frame[[f"probability_{kind}" for kind in theirs.classes_]], chances, atol=1e-6)
    np.testing.assert_allclose(frame["probability"], chances.max(axis=1), atol=1e-6)

    row, ranked = results.metrics.iloc[0], chances if loss is SOFTMAX else theirs.decision_function(X)
    assert results.optima["status"][0] == "certified"
    assert row["train_accuracy"] == pytest.approx(theirs.score(X, y))
    assert row["train_f1"] == pytest.approx(metrics.f1_score(y, theirs.predict(X), average="macro"))
    assert row["train_auc"] == pytest.approx(metrics.roc_auc_score(y[:, None] == theirs.classes_, ranked), abs=1e-4)


def test_softmax_on_two_classes_is_logistic_regression_at_half_the_penalty(run, cli, flowers):
    two = flowers[50:]
    two.to_csv("flowers.csv", index=False)
    X = two[list("abcd")].to_numpy()
    theirs = reference(100, L2 / 2).fit(X, two["kind"])
    coef = stored(fit(run, SOFTMAX))["coef"]
    np.testing.assert_allclose(coef, np.r_[-theirs.coef_, theirs.coef_] / 2, atol=1e-6)
    np.testing.assert_allclose(predicted(cli)["probability"], theirs.predict_proba(X)[:, 1], atol=1e-6)


@pytest.mark.parametrize("loss", ["softmax", "hinge"])
@pytest.mark.parametrize("weighting", [None, "balanced"])
@pytest.mark.parametrize("lacking", ["train", "validation"])
def test_a_part_may_lack_a_class(run, cli, flowers, lacking, weighting, loss):
    part = np.where(flowers.index % 3, "train", "validation")
    flowers.assign(part=part)[(part != lacking) | (flowers["kind"] != "setosa")].to_csv("flowers.csv", index=False)
    model = {"name": "linear_classifier", "class_weight": weighting}
    results = fit(run, loss, {"column": "part"}, model=model, optimizer=["exact", "adam"])
    assert f'no {lacking} row has the class "setosa"' in run.last.err
    assert np.isfinite(results.metrics[["objective", "validation_auc", "validation_f1"]].to_numpy()).all()
    assert ("setosa" in set(predicted(cli)["prediction"])) == (lacking != "train")


def test_folds_choose_a_penalty_and_refit_uses_every_row(run, cli, flowers):
    fit(run, SOFTMAX, {}, model={"name": "linear_classifier", "l2": [L2, 100]}, folds=3, refit=True)
    assert cli("compare").status == 0
    X = flowers[list("abcd")].to_numpy()
    chances = reference(150).fit(X, flowers["kind"]).predict_proba(X)
    np.testing.assert_allclose(predicted(cli).filter(like="probability_"), chances, atol=1e-6)


def test_init_to_figures(cli, flowers):
    assert cli("init", "flowers.csv").status == 0
    assert "loss: softmax" in Path("config.yaml").read_text()
    assert cli("run", "config.yaml", "seeds=2", "optimizer=[sgd, adam]").status == 0
    assert (predicted(cli)["prediction"] == flowers["kind"]).mean() > 0.9


def test_init_on_wide_sparse_rows_picks_steps_that_cost_their_non_zeros(cli):
    Path("wide.svm").write_text("".join(f"{row % 3} {row % 3 + 1}:1 {9000 + row}:1\n" for row in range(30)))
    assert cli("init", "wide.svm").status == 0
    assert "optimizer: [sgd, sparse_adam, ftrl]" in Path("config.yaml").read_text()


def test_positive_needs_two_classes(run):
    run(dataset={"name": "iris", "positive": "setosa"}, status=2)
    assert "`positive` chooses between two classes" in run.last.err


@pytest.mark.parametrize("amounts", [np.arange(3000) % 300, np.arange(3000) % 30 / 4])
def test_amounts_are_not_classes_unless_declared(run, amounts):
    pd.DataFrame({"x": np.arange(3000) % 7, "price": amounts}).to_csv("prices.csv", index=False)
    run(dataset="prices.csv", status=2)
    assert "linear_regressor" in run.last.err
    declared = load_dataset(DatasetSpec(path="prices.csv", categorical="price"), "classification", True)
    assert len(declared.classes) == len(set(amounts))
