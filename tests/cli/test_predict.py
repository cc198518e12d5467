import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from optbench.prediction.apply import prediction_columns
from optbench.results.models import Model


@pytest.fixture
def table(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": [f"=p{i}" for i in range(80)], "x": rng.normal(50, 9, 80).round(2)})
    frame["town"] = rng.choice(["Lima", "Oslo", "Rome"], 80)
    frame["y"] = np.where(frame["x"] + rng.normal(0, 5, 80) > 50, "sick", "healthy")
    frame.to_csv("train.csv", index=False)
    return frame


@pytest.fixture
def predict(cli):
    def call(*arguments, status=0):
        call.last = cli("predict", "results/trial", *arguments)
        assert call.last.status == status, call.last.err
        return call.last.err if status else pd.read_csv(io.StringIO(call.last.out))

    return call


@pytest.mark.parametrize(("loss", "scale"), [("logistic", 1), ("cross_entropy", 2), ("exponential", 2), ("hinge", 0)])
def test_new_rows_are_scored_as_the_stored_coefficients_say(run, predict, table, loss, scale):
    run(dataset={"path": "train.csv", "missing": [-999], "split": "none"}, loss=loss)
    Path("new.csv").write_text("town;other;id;x\nROME;1;=a;70\nParis;2;007;30\nLima;3;c;-999\n")
    found, stored = predict("new.csv"), np.load("results/trial/models/sgd-seed0.npz")
    X = np.array([[70, 0, 0, 1], [30, 0, 0, 0], [table["x"].mean(), 1, 0, 0]])
    score = X @ stored["coef"] + stored["intercept"]
    assert_allclose(found["score"], score)
    assert list(found["prediction"]) == ["sick" if each > 0 else "healthy" for each in score]
    assert list(found["id"]) == ["'=a", "007", "c"]
    assert "unseen category" in predict.last.err
    assert ("probability" in found) == bool(scale)
    if scale:
        assert_allclose(found["probability"], 1 / (1 + np.exp(-scale * score)))


def test_the_best_problem_predicts_and_repeats_its_training_error(run, predict, table):
    dataset = {"path": "train.csv", "test_path": "train.csv", "target": "x"}
    metrics = run(dataset=dataset, model={"name": "linear_regressor", "l2": [100, 0, 10]}, loss="squared").metrics
    best = metrics[metrics["problem"] == metrics.groupby("problem")["validation_rmse"].mean().idxmin()].iloc[0]
    for arguments, row in [((), best), (("--run", metrics["run"][1]), metrics.iloc[1])]:
        errors = predict("train.csv", *arguments)["prediction"] - table["x"]
        assert np.sqrt((errors**2).mean()) == pytest.approx(row["test_rmse"])
    table.assign(x="TBD").to_csv("new.csv", index=False)
    assert predict("new.csv").equals(predict("train.csv"))


def test_several_datasets_need_a_run(run, predict, table):
    run(dataset=["train.csv", "breast_cancer"])
    candidates = [line.split()[1] for line in predict("train.csv", status=2).splitlines()[1:]]
    assert len(candidates) == 2
    assert len(predict("train.csv", "--run", candidates[0])) == 80
    assert "Did you mean" in predict("train.csv", "--run", candidates[0] + "x", status=2)


def test_keys_settle_a_new_file(run, predict, table):
    run(dataset="train.csv")
    Path("plain.csv").write_text("x,town\n1234,Oslo\n")
    Path("new.csv").write_text("x;town\n1,234;Oslo\n")
    assert predict("new.csv", "dataset.thousands=,").equals(predict("plain.csv"))
    assert "only keys for reading" in predict("new.csv", "dataset.polynomial=2", status=2)


def test_output_never_replaces_data_or_results(run, predict, cli, table):
    run(dataset="train.csv")
    table.to_csv("new.csv", index=False)
    Path("link.csv").symlink_to("new.csv")
    for out in ["new.csv", "link.csv", "train.csv", "results/trial/metrics.csv", "results/trial/models/a.csv", "."]:
        assert "--out" in predict("new.csv", "--out", out, status=2)
    assert cli("predict", "trial", "new.csv", "--out", "a/b.csv").out == ""
    assert pd.read_csv("a/b.csv").equals(predict("new.csv"))
    Path("results/trial/models/sgd-seed0.npz").write_bytes(b"PK\x03\x04")
    assert "damaged" in predict("new.csv", status=2)


def test_a_plugins_loss_gives_the_probabilities_that_it_declares(run, predict, table, forget_plugins):
    Path("mine.py").write_text(
        "from optbench import loss\n@loss(probability=lambda scores: (1 + scores.clip(-1, 1)) / 2)\n"
        "def my_loss(f, y):\n    return (f - y) ** 2, 2 * (f - y)\n"
    )
    run("--plugin", "mine.py", dataset="train.csv", loss="my_loss")
    forget_plugins()
    assert "probability" not in predict("train.csv") and "--plugin" in predict.last.err
    found = predict("train.csv", "--plugin", "mine.py")
    assert_allclose(found["probability"], (1 + found["score"].clip(-1, 1)) / 2)


def test_several_outputs_predict_the_largest():
    model = Model(np.zeros((3, 1)), None, ("a", "b", "c"), "logistic", {})
    columns = prediction_columns(model, np.array([[-3.0, -1, -2], [0, 1, 5]]))
    assert (list(columns["prediction"]), list(columns["score"])) == (["b", "c"], [-1, 5])


def test_predicting_does_not_load_numba(run, table):
    run(dataset="train.csv")
    script = (
        "import sys; from pathlib import Path; from optbench.cli.predict import predict; "
        "predict(Path('trial'), Path('train.csv'), ['dataset.sep=,']); "
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize(
    "labels",
    [("01", "02"), ("1.0", "2.50"), ("-1", "+1"), ("007", "x"), ("12345678901234567891", "12345678901234567892")],
)
def test_labels_come_back_as_they_were_written(run, cli, labels):
    Path("codes.csv").write_text("x,y\n" + "".join(f"{i % 9},{labels[i % 9 > 4]}\n" for i in range(60)) + "3,-9.0\n")
    Path("new.csv").write_text("x\n0\n8\n")
    results = run(dataset={"path": "codes.csv", "missing": [-9]}, optimizer="exact")
    predicted = cli("predict", results.folder, "new.csv").out.splitlines()[1:]
    assert tuple(line.split(",")[0] for line in predicted) == labels
