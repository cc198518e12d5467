"""Every run gets the same budget, unless an optimality measure ends it."""

from pathlib import Path


def test_only_a_run_at_the_optimum_stops_early(run):
    Path("t6.csv").write_text("x,y\n0,0\n0,0\n0,1\n1,0\n1,1\n1,1\n")
    stalled = {"name": "sgd", "lr": 1e-14, "label": "stalled"}
    results = run(
        dataset={"path": "t6.csv", "split": "none"},
        optimizer=["sgd", "adam", stalled, "newton"],
        training={"epochs": 60, "batch_size": 2},
        seeds=4,
    )
    early = results.metrics.query("passes < 60")
    assert list(early["optimizer"]) == ["newton"] * 4
    assert set(early["status"]) == {"converged"} and early["gap"].max() < 1e-9
    assert set(results.metrics.drop(early.index)["passes"]) == {60}
    assert "1 feature\n" in run.last.err
