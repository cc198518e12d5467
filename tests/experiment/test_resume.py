"""Finished work survives, and nothing stale is shown as fresh."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optbench import cache
from optbench.experiment import units
from optbench.results.read import read_results

SWEEP = {
    "dataset": {"name": "synthetic_classification", "rows": 3000},
    "model": {"name": "linear_classifier", "l2": [0.01, 0.001]},
    "loss": "logistic",
    "optimizer": ["sgd", "adam", "momentum"],
    "training": {"epochs": 30},
    "seeds": 3,
}
RULE = """
from optbench import update_rule

@update_rule(lr=0.01)
def mine(w, g, lr):
    return w - {} * lr * g
"""


def start(*arguments, **environment):
    command = [sys.executable, "-m", "optbench", "run", "--no-plots", *arguments]
    return subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def assert_same_numbers(one, other):
    for table in ("metrics", "curves", "trials", "optima"):
        frames = (getattr(each, table).drop(columns="seconds", errors="ignore") for each in (one, other))
        pd.testing.assert_frame_equal(*frames, check_exact=True)


def stored_units():
    return [path for path in (cache.cache_root() / "units").glob("*/*") if not path.suffix]


@pytest.fixture
def trained(monkeypatch):
    """The optimizers that have really been run."""
    names, real = [], units.train
    monkeypatch.setattr(units, "train", lambda *args, **kwargs: names.append(args[1].name) or real(*args, **kwargs))
    return names


def test_only_what_is_missing_runs(run, trained):
    first = run(optimizer=["sgd", "gd"])
    trained.clear()
    assert_same_numbers(first, run(optimizer=["sgd", "gd"]))
    assert not trained
    assert re.search(r"Reused (\d+) of \1 units", run.last.err)
    run(optimizer=["adam", "gd", "sgd"], name="renamed")
    assert set(trained) == {"adam"}
    run("--fresh", optimizer=["sgd", "gd"])
    assert set(trained) == {"adam", "sgd", "gd"}


def test_new_labels_in_a_file_of_the_same_size_and_date_give_new_results(run, cli):
    x = np.random.default_rng(0).normal(size=200).round(3)
    pd.DataFrame({"x": x, "y": 1 * (x > 0)}).to_csv("d.csv", index=False)
    before, first = Path("d.csv").stat(), run(dataset="d.csv")
    pd.DataFrame({"x": x, "y": np.roll(1 * (x > 0), 1)}).to_csv("d.csv", index=False)
    os.utime("d.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Path("d.csv").stat().st_size == before.st_size
    again = cli("run", first.folder / "config.yaml", "--no-plots")
    assert "d.csv has changed" in again.err
    assert (
        first.metrics["train_accuracy"].min() > 0.95 > 0.7 > read_results(first.folder).metrics["train_accuracy"].max()
    )


def test_an_edited_plugin_runs_again_and_nothing_else_does(run, trained):
    entries, objectives = [{"name": name, "lr": 0.01} for name in ("mine", "sgd")], []
    for factor in (1, 2):
        Path("mine.py").write_text(RULE.format(factor))
        trained.clear()
        objectives.append(run("--plugin", "mine.py", optimizer=entries, seeds=1).metrics["objective"])
    assert trained == ["mine"]
    assert objectives[0][0] == pytest.approx(objectives[0][1])
    assert objectives[1][0] < 0.9 * objectives[1][1]


def test_truncated_units_are_recomputed(run, trained):
    first, count = run(), len(trained)
    for index, path in enumerate(stored_units()):
        path.write_bytes(path.read_bytes()[: index * 20])
    assert_same_numbers(first, run())
    assert len(trained) == 2 * count


def test_a_cache_that_cannot_be_written_is_named_once(run, monkeypatch):
    Path("blocked").write_text("a file, where a folder should be")
    monkeypatch.setenv("OPTBENCH_CACHE", "blocked")
    assert (run().metrics["status"] == "finished").all()
    assert run.last.err.count("Cannot write to the cache") == 1


def test_a_truncated_kernel_is_compiled_again(cli, tmp_path):
    def draw():
        command = [sys.executable, "-c", "import numpy; from optbench.problem.compiled import CompiledLoss as L; "]
        command[-1] += "print(L('hinge').values(numpy.zeros(1), 1))"
        return subprocess.check_output(command, env=os.environ | {"OPTBENCH_CACHE": "own"}, text=True)

    assert draw() == "[1.]\n"
    [kernel] = Path("own/kernels").glob("*/*")
    kernel.write_bytes(kernel.read_bytes()[:1000])
    assert draw() == "[1.]\n"
    assert kernel.stat().st_size > 1000


def test_the_least_recently_used_shelves_go_first(tmp_path, monkeypatch):
    monkeypatch.setenv("OPTBENCH_CACHE", str(tmp_path / "own"))
    monkeypatch.setenv("OPTBENCH_CACHE_GB", "2.5e-6")
    for age, name in enumerate("abcd", 1):
        cache.remember(cache.shelf("units", name) / "unit", bytes(1000))
        os.utime(cache.shelf("units", name), (0, time.time() - 1000 * age))
    cache.shelf("units", "d")
    cache.prune(4000)
    assert sorted(path.name for path in (tmp_path / "own" / "units").iterdir()) == ["a", "d"]


@pytest.mark.parametrize("seed", range(20))
def test_a_killed_sweep_resumes_to_the_numbers_of_an_unbroken_one(run, seed):
    unbroken = run("--fresh", **SWEEP)
    finished = stored_units()
    for path in finished:
        path.unlink()
    # The moment is counted in finished units, so that it falls within the work on a machine of any speed.
    rng = np.random.default_rng(seed)
    moment = len(finished) if seed % 4 == 0 else rng.integers(1, len(finished))
    process = start("trial.yaml")
    while len(stored_units()) < moment and process.poll() is None:
        time.sleep(0.002)
    time.sleep(rng.uniform(0, 0.15 if seed % 4 == 0 else 0.005))
    process.kill()
    process.communicate()
    assert_same_numbers(unbroken, run(**SWEEP))
    assert int(re.search(r"Reused (\d+)", run.last.err)[1]) >= moment


def test_two_runs_on_one_folder_take_turns(cli):
    Path("c.yaml").write_text(json.dumps(SWEEP))
    processes = [start("c.yaml", f"optimizer={name}") for name in ("sgd", "adam")]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    [earlier] = Path("results/c/history").iterdir()
    found = [set(read_results(folder).metrics["optimizer"]) for folder in (earlier, Path("results/c"))]
    assert found in ([{"sgd"}, {"adam"}], [{"adam"}, {"sgd"}])


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_ends_an_endless_run_and_says_how_to_go_on(cli):
    Path("c.yaml").write_text(json.dumps(SWEEP | {"training": {"epochs": 10**9}}))
    process = start("c.yaml")
    while not stored_units() and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    _, said = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "run the same command" in said
    assert "Traceback" not in said
