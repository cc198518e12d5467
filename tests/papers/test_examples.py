import json
from pathlib import Path

from optbench.examples import example_path


def test_they_are_listed(cli):
    listed = {each["name"]: each for each in json.loads(cli("list", "examples", "--format", "json").out)}
    assert {"quickstart", "wilson", "structural_risk"} <= listed.keys()
    assert listed["reddi"]["description"].startswith("Adam converges to the worst point")
    assert "label_noise" in cli("list", "examples").out


def test_one_runs_by_name_and_its_figure_covers_every_problem(cli):
    finished = cli("run", "structural_risk")
    assert finished.status == 0
    figure = Path("results/structural_risk/validation_rmse_by_l2.png")
    assert f"See {figure}" in finished.err
    drawn = figure.read_bytes()
    figure.unlink()
    assert cli("plot-losses", "results/structural_risk").status == 0  # which never leaves problems out
    assert figure.read_bytes() == drawn


def test_a_file_of_that_name_wins_and_a_folder_does_not(cli):
    Path("wilson").write_text(example_path("svm").read_text(encoding="utf-8"), encoding="utf-8")
    Path("reddi").mkdir()
    finished = cli("run", "wilson", "--dry-run")
    assert "breast_cancer" in finished.out + finished.err
    assert cli("run", "reddi", "--dry-run").status == 0


def test_an_unknown_name_suggests(cli):
    finished = cli("run", "wilsen")
    assert finished.status == 2
    assert 'Did you mean "wilson"?' in finished.err
