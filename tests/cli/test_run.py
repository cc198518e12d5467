from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from optbench.experiment import units
from optbench.results.read import read_results
from tests.conftest import ROOT

T6 = "x,y\n0,0\n0,0\n0,1\n1,0\n1,1\n1,1\n"
RAW = {"split": "none", "standardize": False}


def numbers(results):
    return results.metrics.drop(columns="seconds").set_index("run").sort_index()


@pytest.mark.parametrize("config", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_example_runs(cli, config):
    assert cli("run", config).status == 0
    results = read_results(Path("results", config.stem))
    assert results.metrics["status"].isin(["finished", "converged"]).all()
    assert (results.metrics["objective"] < min(problem.start for problem in results.problems)).any()
    assert (results.folder / "loss_curves.png").stat().st_size > 10_000
    if config.stem == "quickstart":
        assert results.metrics["test_accuracy"].mean() > 0.95


@pytest.mark.parametrize(("file", "accuracy"), [("libsvm/a9a", 0.84), ("published/spambase.data", 0.91)])
def test_real_files(run, shared_data, file, accuracy):
    training = {"epochs": 10, "schedule": "linear"}
    results = run(dataset=shared_data / file, optimizer=["sgd", "adam"], training=training)
    assert results.metrics["test_accuracy"].min() > accuracy


@pytest.mark.parametrize(
    ("file", "loss", "training"),
    [
        ("a9a", "logistic", {"epochs": 2}),
        ("dna.scale", "softmax", {"epochs": 3}),
        ("news20-multiclass.gz", "softmax", {"epochs": 1, "batch_size": 512}),
    ],
)
def test_every_optimizer_runs_on_real_files(run, shared_data, file, loss, training):
    model = {"name": "linear_classifier", "l2": 0.1}
    keys = {"model": model, "loss": loss, "training": training, "tuning": "none", "seeds": 1}
    metrics = run(dataset=shared_data / "libsvm" / file, optimizer="all", **keys).metrics
    assert len(metrics) == 37
    assert "sparse features" in run.last.err
    unsupported = metrics.query("status == 'unsupported'")
    assert unsupported["note"].str.contains("needs").all()
    assert set(unsupported["optimizer"]) <= {"direct_search", "sdca", "newton"}
    assert (metrics["objective"] < read_results(Path("results/trial")).problems[0].start).sum() > 20


def test_results_do_not_depend_on_jobs_or_the_order_of_entries(run):
    one = run("--jobs", 1, optimizer=["sgd", "adam", "gd"])
    three = run("--fresh", "--jobs", 3, optimizer=["gd", "adam", "sgd"])
    pd.testing.assert_frame_equal(numbers(one), numbers(three), check_exact=True)


def test_stored_config_gives_the_same_numbers(run, cli):
    first = run(optimizer=[{"name": "adam", "beta2": [0.9, 0.99]}, {"name": "sgd", "lr": 1e-3}])
    assert cli("run", first.folder / "config.yaml", "--out", "again", "--fresh", "--no-plots").status == 0
    pd.testing.assert_frame_equal(numbers(first), numbers(read_results(Path("again/trial"))), check_exact=True)


def test_tuning_beats_the_default_rate_on_seeds_of_its_own(run):
    results = run(optimizer=["adam", {"name": "adam", "lr": 1e-3, "label": "default"}], tuning={"trials": 14})
    means = results.metrics.groupby("optimizer")[["objective", "trials"]].mean()
    assert means.loc["adam", "objective"] < means.loc["default", "objective"] / 3
    assert 8 < means.loc["adam", "trials"] == results.trials["trial"].nunique() <= 14
    assert means.loc["default", "trials"] == 0
    assert not set(results.trials["seed"]) & set(results.metrics["seed"])
    chosen = results.trials[results.trials["chosen"]]
    assert (chosen["seed"].nunique(), set(chosen["lr"])) == (3, {results.metrics["lr"][0]})


def test_the_goal_decides_the_rate(run):
    keys = {"model": {"name": "linear_classifier", "l2": 0}, "optimizer": "gd", "training": {"epochs": 300}}
    fitted, validated = (run(tuning={"goal": goal}, **keys).metrics.iloc[0] for goal in ("objective", "validation"))
    assert fitted["objective"] < validated["objective"]
    assert fitted["validation_loss"] > validated["validation_loss"]


def test_model_is_in_the_units_of_the_file(run):
    Path("t6.csv").write_text(T6)
    model, loss = {"name": "linear_classifier", "l2": 0}, {"name": "logistic", "base": "e"}
    dataset = {"path": "t6.csv", "split": "none"}
    results = run(dataset=dataset, model=model, loss=loss, optimizer="gd", training={"epochs": 200})
    stored = np.load(results.folder / "models" / f"{results.metrics['run'][0]}.npz")
    assert (*stored["coef"], stored["intercept"]) == pytest.approx((1.386294, -0.693147), abs=1e-6)
    assert stored["features"].tolist() == ["x"]
    assert results.metrics["objective"][0] == pytest.approx(0.6365141683)


def test_divergence_is_a_stored_result(run):
    Path("line.csv").write_text("x,y\n100,201\n200,401\n300,601\n400,801\n")
    entries = [{"name": "sgd", "lr": 0.01, "label": "wild"}, "sgd"]
    results = run(dataset={"path": "line.csv", **RAW}, model="linear_regressor", loss="squared", optimizer=entries)
    wild, tuned = results.metrics.iloc[0], results.metrics.iloc[-1]
    assert (wild["status"], wild["epochs"], tuned["status"]) == ("diverged", 1, "finished")
    assert "lower lr" in wild["note"]
    ranks = pd.read_csv(results.folder / "comparison.csv", index_col="optimizer")["rank"]
    assert ranks["sgd"] == 1
    assert np.isnan(ranks["wild"])


def test_sparse_and_dense_files_give_the_same_curve(run):
    Path("line.csv").write_text("x,y\n-1,98\n0,100\n1,102\n2,104\n")
    Path("line.svm").write_text("98 1:-1\n100\n102 1:1\n104 1:2\n")
    keys = {"model": "linear_regressor", "loss": "squared", "training": {"epochs": 20, "batch_size": 1}}
    keys["optimizer"] = [{"name": name, "lr": 0.05} for name in ("sgd", "adam")]
    dense, sparse = (run(dataset={"path": path, **RAW}, **keys).curves for path in ("line.csv", "line.svm"))
    np.testing.assert_allclose(dense["objective"], sparse["objective"], rtol=1e-9)


def test_an_offset_in_the_target_changes_nothing(run):
    table = load_diabetes(as_frame=True).frame
    errors = []
    for offset in (0, 100_000):
        table.assign(target=table["target"] + offset).to_csv("d.csv", index=False)
        results = run(dataset="d.csv", model="linear_regressor", loss="squared", optimizer=["sgd", "adagrad"])
        errors.append(results.metrics["test_rmse"])
    np.testing.assert_allclose(*errors, rtol=1e-8)


def test_failures_are_shown_and_stored_and_the_rest_finishes(run, monkeypatch):
    def train(objective, optimizer, *arguments, real=units.train, **options):
        if optimizer.name != "adam":
            raise RuntimeError("out of order")
        return real(objective, optimizer, *arguments, **options)

    monkeypatch.setattr(units, "train", train)
    results = run(optimizer=["sgd", "adam", {"name": "gd", "lr": 0.1}], seeds=1, status=1)
    assert results.metrics["status"].tolist() == ["failed", "finished", "failed"]
    assert "out of order" in results.metrics["note"][0]
    assert run.last.err.count("failed: RuntimeError: out of order") == 2


def test_dry_run_prints_the_plan_and_writes_nothing(cli):
    finished = cli("run", ROOT / "configs" / "robust_regression.yaml", "--dry-run")
    assert "3 × 2 × 5 (problems × entries × seeds) = 30 runs" in finished.out
    assert "adam: tunes lr" in finished.out
    assert not Path("results").exists()


def test_a_mistake_names_its_line_and_writes_nothing(cli):
    Path("c.yaml").write_text("dataset: breast_cancer\nmodel: linear_classifier\nloss: hinge\noptimizer: adamm\n")
    finished = cli("run", "c.yaml")
    assert (finished.status, finished.err) == (
        2,
        'c.yaml:4: unknown optimizer "adamm". Did you mean "adam"?\n',
    )
    assert not Path("results").exists()
