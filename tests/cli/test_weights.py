"""Row weights and class weights, against scikit-learn and against repeated rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.class_weight import compute_sample_weight

from optbench.data.load import load_dataset
from optbench.data.moments import column_moments
from optbench.data.spec import DatasetSpec

L2, FEATURES = 0.1, ["a", "b", "c"]


def table(classes):
    random = np.random.default_rng(0)
    X = random.normal(3, 2, (80, 3))
    y = X @ [1, -1, 0.5] + random.normal(size=80)
    y = np.digitize(y, np.quantile(y, [0.7, 0.9][: classes - 1])) if classes else y
    return pd.DataFrame(X, columns=FEATURES).assign(y=y, w=random.integers(0, 4, 80))


def fit(run, frame, loss, model=None, **dataset):
    frame.to_csv("rows.csv", index=False)
    name = "linear_regressor" if loss == "squared" else "linear_classifier"
    results = run(
        dataset={"path": "rows.csv", "split": "none"} | dataset,
        model={"name": name, "l2": L2} | (model or {}),
        loss=loss if loss == "squared" else {"name": loss, "base": "e"},
        optimizer="exact",
        seeds=1,
    )
    row = results.metrics.iloc[0]
    with np.load(results.folder / "models" / f"{row['run']}.npz") as stored:
        return stored["coef"], row


@pytest.mark.parametrize(("loss", "classes"), [("logistic", 2), ("softmax", 3)])
@pytest.mark.parametrize(("weight", "balance"), [("w", None), (None, "balanced"), ("w", "balanced")])
def test_classifiers_match_scikit_learn(run, loss, classes, weight, balance):
    frame = table(classes)
    X, y, w = frame[FEATURES], frame["y"], frame["w"] if weight else np.ones(80)
    keys = {"weight": weight, "target": "y", "features": FEATURES, "standardize": False}
    coef, row = fit(run, frame, loss, {"class_weight": balance}, **keys)
    theirs = LogisticRegression(C=1 / (w.sum() * L2), class_weight=balance, solver="newton-cholesky", tol=1e-12)
    theirs.fit(X, y, sample_weight=w)
    np.testing.assert_allclose(coef, theirs.coef_.squeeze(), atol=1e-6)
    assert row["train_accuracy"] == pytest.approx(theirs.score(X, y, sample_weight=w))
    if not weight:
        loss = metrics.log_loss(y, theirs.predict_proba(X), sample_weight=compute_sample_weight(balance, y))
        assert row["objective"] == pytest.approx(loss + L2 / 2 * np.sum(theirs.coef_**2))


def test_a_regressor_matches_scikit_learn(run):
    frame = table(0)
    coef, row = fit(run, frame, "squared", weight="w", standardize=False)
    data = frame[FEATURES], frame["y"], frame["w"]
    theirs = Ridge(alpha=frame["w"].sum() * L2 / 2).fit(*data)
    np.testing.assert_allclose(coef, theirs.coef_, atol=1e-9)
    assert row["train_r2"] == pytest.approx(theirs.score(*data))
    assert 'row weights from column "w": 1 to 3' in run.last.err
    assert f"left out: {sum(frame['w'] == 0)} rows with weight 0" in run.last.err


@pytest.mark.parametrize(("loss", "classes"), [("squared", 0), ("logistic", 2), ("logistic", 3), ("softmax", 3)])
def test_a_weight_of_two_is_a_repeated_row(run, loss, classes):
    frame = table(classes)
    frame.loc[::9, "a"] = np.nan
    weighted, scores = fit(run, frame, loss, weight="w", polynomial=2)
    repeated, expected = fit(run, frame.loc[frame.index.repeat(frame["w"])].drop(columns="w"), loss, polynomial=2)
    np.testing.assert_allclose(weighted, repeated, atol=1e-7)
    compared = expected.filter(regex="^objective|^train_").dropna().astype(float)
    np.testing.assert_allclose(scores[compared.index].astype(float), compared, atol=1e-7)


@pytest.mark.parametrize("storage", [np.array, csr_array])
@pytest.mark.parametrize("unit", [1e-300, 1, 1e307])
def test_weighted_moments_are_those_of_repeated_rows(storage, unit):
    X, counts = np.array([[0, 1, 14.62], [2, np.nan, 14.62], [5, 0, 14.62], [0, 7, 14.62]]), np.array([1, 9, 3, 7])
    found, repeated = column_moments(storage(X), counts * unit), X.repeat(counts, axis=0)
    mean = np.nanmean(repeated, axis=0)
    np.testing.assert_allclose(found.mean, mean)
    np.testing.assert_allclose(found.deviation[:2], np.where(np.isnan(repeated), mean, repeated).std(axis=0)[:2])
    assert found.deviation[2] == 0


def test_weights_are_in_the_digest_and_predict_needs_none(run, cli):
    frame, digests = table(2), set()
    for weights in (frame["w"] + 1, frame["w"] + 2):
        fit(run, frame.assign(w=weights), "logistic", weight="w")
        spec = DatasetSpec(path="rows.csv", weight="w", standardize=False)
        digests.add(load_dataset(spec, "classification", True).digest)
    assert len(digests) == 2
    frame[FEATURES].to_csv("new.csv", index=False)
    assert len(cli("predict", "results", "new.csv").out.splitlines()) == 81


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (["1", "-2", "1"], 'column "w": the weight is -2'),
        (["1", "", "1"], 'column "w": the weight is missing'),
        (["1", "heavy", "1"], '"heavy"'),
        (["1", "inf", "1"], "not finite"),
        (["0", "0", "0"], "every row has weight 0"),
    ],
)
def test_bad_weights_are_named(run, weights, message):
    Path("rows.csv").write_text("x,w,y\n" + "".join(f"{x},{w},{x % 2}\n" for x, w in enumerate(weights)))
    run(dataset={"path": "rows.csv", "weight": "w", "split": "none"}, status=2)
    assert message in run.last.err
