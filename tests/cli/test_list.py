"""What `list` says of each name, and `plot-losses` on the whole catalogue."""

import json
import subprocess
import sys
from pathlib import Path

from rich.cells import cell_len

from optbench.cli.console import out
from optbench.problem import LOSSES
from optbench.report.loss_charts import loss_charts


def listed(cli, kind):
    return {each["name"]: each for each in json.loads(cli("list", kind, "--format", "json").out)}


def test_optimizers_state_their_needs_rate_and_sparse_cost(cli):
    found = listed(cli, "optimizers")
    assert "l2 above 0" in found["pegasos"]["needs"]
    assert [found[name]["rate"] for name in ("adam", "exact", "saga")] == ["tuned", "none", "from theory"]
    costs = [found[name]["sparse_cost"] for name in ("sgd", "ftrl", "saga", "adagrad", "adam", "gd")]
    assert costs == [*["non-zeros"] * 3, "non-zeros, without a penalty", "width", "width"]


def test_losses_state_their_properties(cli):
    hinge = listed(cli, "losses")["hinge"]
    assert (hinge["convex"], hinge["smooth"], hinge["bounds_zero_one"]) == (True, False, True)


def test_the_tables_fit_80_columns(cli, monkeypatch):
    monkeypatch.setattr(out, "_width", 80)
    text = cli("list").out
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "…" not in text
    assert "lr: from theory" in text


def test_all_losses_are_drawn_each_with_a_look_of_its_own(cli):
    assert cli("plot-losses", "all", "--derivatives").status == 0
    assert len(list(Path("results/losses").glob("*.png"))) == 2
    panels = [chart.sections[0].panels[1] for chart in loss_charts(list(LOSSES), derivatives=True)]
    assert sum(len({series.style for series in panel.series}) for panel in panels) == len(LOSSES)


def test_a_plugins_loss_is_listed_and_drawn(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from optbench.problem.loss import loss\n\n"
        '@loss(kind="residual")\n'
        "def quartic(f, y):\n"
        "    return (f - y) ** 4, 4 * (f - y) ** 3, 12 * (f - y) ** 2\n"
    )

    def call(*arguments):  # in a process of its own, which takes the new name with it
        command = [sys.executable, "-c", "from optbench.cli.app import main; main()", *arguments, "--plugin", "mine.py"]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout

    assert json.loads(call("list", "losses", "--format", "json"))[-1]["name"] == "quartic"
    call("plot-losses", "quartic")
    assert (tmp_path / "results" / "losses" / "regression_losses.png").is_file()
