import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import optbench
from optbench.optimizers import OPTIMIZERS
from optbench.plugins import load_plugins, loaded_plugins
from optbench.problem import LOSSES
from optbench.problem.compiled import CompiledLoss

HEAD = "from math import *; from optbench import *\n"
RULE = "@update_rule(lr=0.1)\ndef mine(w, g, lr):\n    return w - lr * g\n"
LOSS = "@loss()\ndef my_loss(f, y):\n    return exp(-f * y), -y * exp(-f * y)\n"


def plugin(code, name="mine.py"):
    Path(name).write_text(HEAD + code)
    return Path(name)


def test_a_loss_equals_its_built_in_twin_and_the_results_stand_alone(run, cli, forget_plugins):
    square = "@loss()\ndef my_loss(f, y):\n    return (f - y) ** 2, 2 * (f - y)\n"
    results = run("--plugin", plugin(RULE + square), optimizer="mine", loss=["my_loss", "squared"])
    np.testing.assert_allclose(*results.metrics["objective"].to_numpy().reshape(2, -1), rtol=1e-9)
    assert np.ptp(results.optima["optimum"]) < 1e-9
    assert set(results.optima["status"]) == {"certified"}
    assert results.trials.query("optimizer == 'mine'")["lr"].nunique() > 5
    assert [each.source for each in loaded_plugins()] == [Path("mine.py").read_bytes()]

    forget_plugins()
    assert "mine" in cli("compare", "results/trial").out
    np.savez("new.npz", X=np.ones((2, 30)))
    own = results.metrics.query("optimizer == 'mine' and loss == 'my_loss'")["run"].iloc[0]
    assert cli("predict", "results/trial", "new.npz", "--run", own).status == 0
    again = cli("run", "results/trial/config.yaml")
    assert again.status == 2 and "--plugin" in again.err


@pytest.mark.parametrize(
    ("code", "line", "said"),
    [
        ("x = (\n", 2, "SyntaxError"),
        ("\nimport no_such_module\n", 3, "ModuleNotFoundError"),
        ("raise SystemExit(0)", 2, "SystemExit"),
        (RULE.replace("mine", "Adam"), 2, "is built in"),
        (RULE.replace("lr * g", "lr * g, g"), 2, "returns 2 values. Return w."),
        (RULE.replace("lr * g", "lr * gg"), 4, "NameError"),
        (RULE.replace("lr):", "lr, beta):"), 2, 'takes "beta"'),
        (RULE.replace("lr=0.1", ""), 2, "declares no rate"),
        (RULE.replace("lr=0.1", "lr=0.1, states=['m']"), 2, 'Did you mean "state"'),
        (RULE.replace("lr=0.1", "lr=0.1, state='m'"), 2, "needs a list"),
        ("D = {1: 2}\n" + RULE.replace("lr * g", "D[1] * g"), 5, "does not compile"),
        ("@solver()\ndef mine(task):\n    return 1", 2, "yields nothing"),
        (LOSS.replace(", -y * exp(-f * y)", ""), 2, "returns 1 value."),
        (LOSS.replace("-y * exp", "-exp"), 2, "returns the slope"),
        (LOSS.replace("return ", "return -1 + "), 2, "may not be negative"),
        (LOSS.rstrip() + ", 1.0", 2, "returns the curvature"),
        ("@loss()\ndef my_loss(f, y):\n    return 1 - tanh(f * y), -y / cosh(f) ** 2", 2, "convex=False"),
    ],
)
def test_a_mistake_is_shown_at_its_line_before_any_work(run, code, line, said):
    run("--plugin", plugin(code), status=2)
    assert f"mine.py:{line}: " in run.last.err and said in run.last.err
    assert run.last.err.count("\n") == 1 and not Path("results").exists()
    assert "mine" not in OPTIMIZERS and "my_loss" not in LOSSES


def test_a_kink_is_tolerated_and_curvature_comes_from_differences(cli):
    kinked = "@loss(smooth=False)\ndef kinked(f, y):\n    return max(0, 1 - f * y), -y if f * y < 1 else 0\n"
    load_plugins([plugin(kinked + LOSS)])
    scores = np.linspace(-5, 5, 41)
    np.testing.assert_allclose(CompiledLoss("my_loss").curvatures(scores, 1.0), np.exp(-scores), rtol=1e-7)


def test_a_file_loads_once_until_it_is_edited_and_cannot_take_anothers_name(cli):
    load_plugins([plugin(RULE)])
    first = OPTIMIZERS["mine"]
    load_plugins([Path("mine.py")])
    assert OPTIMIZERS["mine"] is first
    load_plugins([plugin(RULE.replace("w - ", "w - 2 * "))])
    assert OPTIMIZERS["mine"](0, 1, 1) == -2
    with pytest.raises(optbench.InputError, match=r"already declared at .*mine\.py:2"):
        load_plugins([plugin(RULE, "other.py")])


def test_machine_code_is_kept_on_disk_until_the_file_changes(cli, tmp_path):
    script = "from optbench.plugins import load_plugins; load_plugins(['mine.py'])"
    environment = os.environ | {"OPTBENCH_CACHE": str(tmp_path / "cache")}

    def compiles(code):
        plugin(code)
        before = {path: path.stat().st_ino for path in tmp_path.glob("cache/kernels/*/*")}
        subprocess.check_call([sys.executable, "-c", script], env=environment)
        return before != {path: path.stat().st_ino for path in tmp_path.glob("cache/kernels/*/*")}

    assert [compiles(code) for code in (RULE, RULE, RULE.replace("w - ", "w - 2 * "))] == [True, False, True]


def test_an_installed_entry_point_needs_no_flag(run, tmp_path, monkeypatch, forget_plugins):
    plugin(RULE, "published_rules.py")
    (record := Path("published-1.dist-info")).mkdir()
    (record / "METADATA").write_text("Name: published\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[optbench.plugins]\nrules = published_rules\n")
    monkeypatch.syspath_prepend(tmp_path)
    forget_plugins()
    assert set(run(optimizer="mine").metrics["status"]) == {"finished"}


def test_without_torch_the_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    run("--plugin", plugin("import torch\n"), status=2)
    assert "optbench[torch]" in run.last.err


def test_a_cell_never_runs_stale_code():
    def equals_sgd_at(lr):
        entries = [{"name": "mine", "lr": 0.01}, {"name": "sgd", "lr": lr}]
        config = {"dataset": "diabetes", "model": "linear_regressor", "loss": "squared", "optimizer": entries}
        mine, sgd = optbench.run(config, "seeds=1", "training.epochs=2").metrics["objective"]
        return mine == pytest.approx(sgd, rel=1e-12)

    cell = {"__name__": "__main__"}
    exec(HEAD + "K = 2.0\ndef gain(): return K\n" + RULE.replace("lr * g", "gain() * lr * g"), cell)
    assert equals_sgd_at(0.02)
    cell["K"] = 3.0
    assert equals_sgd_at(0.03)
    for factor in (4.0, 5.0):

        def scaled(g):
            return factor * g  # noqa: B023

        @optbench.update_rule(lr=0.1)
        def mine(w, g, lr):
            return w - lr * scaled(g)

        assert equals_sgd_at(0.01 * factor)
