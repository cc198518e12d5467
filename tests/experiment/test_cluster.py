"""A real Dask cluster on loopback gives the numbers of a local run."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import optbench
from optbench.cache import cache_root
from optbench.results.read import read_results

needs_dask = pytest.mark.skipif(find_spec("distributed") is None, reason="dask is not installed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SMALL = {"dataset": "breast_cancer", "model": "linear_classifier", "loss": "logistic", "optimizer": "sgd", "seeds": 2}
SMALL |= {"training": {"epochs": 5}}
NEARBY = """
import numba

FACTOR = 1.5

def halve(x):
    return x / 2

@numba.njit
def norm(g):
    return (g * g).sum() ** 0.5
"""
PLUGIN = """
import nearby
from nearby import halve
from optbench import loss, update_rule, vector_rule

@update_rule(lr=0.01)
def mine(w, g, lr):
    return w - nearby.FACTOR * halve(lr) * g

@vector_rule(lr=0.1)
def normalised(w, g, lr):
    w -= lr * g / (nearby.norm(g) + 1e-10)

@loss(kind="residual")
def my_square(f, y):
    return halve((f - y) ** 2), f - y, 1.0
"""


def until(condition):
    deadline = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


class Machines:
    """Processes that share no working folder and no cache, but for compiled kernels."""

    def __init__(self, root, kernels):
        from distributed import Client

        self.root, self.kernels, self.processes = root, kernels, []
        (root / "bare").mkdir()
        (root / "bare/optbench.py").write_text("raise ImportError('a scheduler needs no optbench')")
        self.start("dask", "scheduler", "--port", "0", *LOOPBACK, PYTHONPATH=str(root / "bare"))
        try:
            self.address = until(lambda: re.search(r"Scheduler at:\s+(\S+)\n", self.log(0)))[1]
            self.client = Client(self.address, set_as_default=False)
        except BaseException:
            self.processes[0].kill()
            raise

    def start(self, *command, **environment):
        (folder := self.root / str(len(self.processes))).mkdir()
        (folder / "kernels").symlink_to(self.kernels, target_is_directory=True)
        environment |= {"OPTBENCH_CACHE": str(folder), "DASK_TEMPORARY_DIRECTORY": str(folder)}
        with (folder / "log").open("w") as log:
            self.processes.append(
                subprocess.Popen(
                    [sys.executable, "-m", *command], cwd=folder, env=os.environ | environment, stdout=log, stderr=log
                )
            )
        return self.processes[-1]

    def log(self, number):
        return (self.root / str(number) / "log").read_text()

    def worker(self, **environment):
        return self.start("dask", "worker", self.address, "--nthreads", "1", "--no-nanny", *LOOPBACK, **environment)

    def run(self, config, *arguments):
        (path := self.root / "trial.yaml").write_text(json.dumps(config))
        return self.start("optbench", "run", path, "--no-plots", "--scheduler", self.address, *arguments)

    def busy(self):
        return sum(self.client.run(lambda dask_worker: len(dask_worker.active_threads), on_error="ignore").values())

    def visits(self):
        def count():
            return len(getattr(sys.modules.get("optbench.experiment.cluster.visit"), "_visits", ()))

        return sum(self.client.run(count).values())

    def close(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture
def machines(tmp_path_factory, kernel_cache):
    pytest.importorskip("distributed")
    yield (started := Machines(tmp_path_factory.mktemp("machines"), kernel_cache))
    started.close()


def assert_same_numbers(one, other):
    for table in ("metrics", "curves", "trials", "optima"):
        frames = (getattr(each, table).drop(columns="seconds", errors="ignore") for each in (one, other))
        pd.testing.assert_frame_equal(*frames, check_exact=True)


def test_losing_workers_midway_changes_no_number(machines, run, tmp_path):
    (plugin := tmp_path / "plugin.py").write_text(PLUGIN)
    (tmp_path / "nearby.py").write_text(NEARBY)
    config = SMALL | {"loss": ["logistic", "my_square"], "optimizer": ["adam", "mine", "normalised"], "seeds": 10}
    first, second = machines.worker(), machines.worker()
    machines.client.wait_for_workers(2)
    client = machines.run(config, "--plugin", plugin)

    def finished():
        assert client.poll() is None, machines.log(3)
        return len(list(machines.root.glob("3/units/*/*")))

    until(lambda: finished() >= 5)
    first.kill()
    before = finished()
    until(lambda: finished() >= before + 5)
    second.kill()
    until(lambda: finished() and "no workers" in machines.log(3))
    machines.worker()
    assert client.wait(90) == 0, machines.log(3)
    try:
        assert_same_numbers(read_results(machines.root / "3/results/trial"), run("--plugin", plugin, **config))
    finally:
        sys.modules.pop("nearby", None)


def test_each_client_gets_its_own_rule(machines):
    machines.worker(OPENBLAS_NUM_THREADS="2")
    config, results = SMALL | {"optimizer": {"name": "mine", "lr": 0.01}}, []
    for factor in (1.0, 2.0):
        cell = {"__name__": "__main__", "optbench": optbench, "factor": factor}
        exec("@optbench.update_rule(lr=0.01)\ndef mine(w, g, lr):\n    return w - factor * lr * g", cell)
        results.append(optbench.run(config, scheduler=machines.address))
        assert_same_numbers(results[-1], optbench.run(config, fresh=True))
    assert not results[0].curves["objective"].equals(results[1].curves["objective"])
    [libraries] = machines.client.run(threadpool_info).values()
    assert {each["num_threads"] for each in libraries if each["user_api"] == "blas"} == {1}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_frees_the_cluster_and_a_lost_scheduler_is_named(machines):
    machines.worker()
    endless = SMALL | {"optimizer": {"name": "sgd", "lr": 0.01}, "training": {"epochs": 10**7, "batch_size": 1}}

    def training():
        return any(key.startswith("Run") for keys in machines.client.processing().values() for key in keys)

    client = machines.run(endless)
    until(lambda: training() and list(machines.root.glob("2/units/*/*")) and machines.busy())
    client.send_signal(signal.SIGINT)
    assert client.wait(30) == 130
    assert "Traceback" not in machines.log(2)
    until(lambda: not machines.busy() and not machines.visits())
    held = machines.client.run_on_scheduler(lambda dask_scheduler: [*dask_scheduler.plugins, *dask_scheduler.tasks])
    assert not [name for name in held if name.startswith(("optbench", "Run"))]

    client = machines.run(endless)
    until(lambda: training() and machines.busy())
    machines.client.close()
    machines.processes[0].kill()
    assert client.wait(60) == 2
    assert "lost the scheduler" in machines.log(3)
    assert "Traceback" not in machines.log(3)


@pytest.mark.parametrize(
    ("file", "ending", "message"),
    [
        ("__init__.py", "raise ImportError('absent')", "cannot import optbench"),
        ("__init__.py", "__version__ = '0.0.1'", "has optbench 0.0.1"),
        ("training/driver.py", "# edited", "has other code"),
    ],
)
def test_an_unfit_worker_is_named(machines, tmp_path, file, ending, message):
    shutil.copytree(Path(optbench.__file__).parent, tmp_path / "optbench")
    with (tmp_path / "optbench" / file).open("a") as source:
        source.write(ending)
    client = machines.run(SMALL)
    until(lambda: "no workers" in machines.log(1))
    machines.worker(PYTHONPATH=str(tmp_path))
    assert client.wait(30) == 2
    assert message in machines.log(1)
    assert "Traceback" not in machines.log(1)
    with pytest.raises(optbench.InputError, match=message):  # and when it is there from the start
        optbench.run(SMALL, scheduler=machines.address)


@needs_dask
def test_an_unreachable_scheduler_is_named(run, monkeypatch):
    monkeypatch.setattr("optbench.experiment.cluster.client.CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        run("--scheduler", f"tcp://127.0.0.1:{closed.getsockname()[1]}", status=2)
    assert "cannot reach a Dask scheduler" in run.last.err
    run("--scheduler", "", status=2)
    assert "must be an address" in run.last.err


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    run("--scheduler", "tcp://127.0.0.1:1", status=2)
    assert "optbench[dask]" in run.last.err


@needs_dask
def test_a_mapped_array_travels_in_pieces(tmp_path, monkeypatch):
    from optbench.experiment.cluster import parcels

    monkeypatch.setattr(parcels, "PIECE_BYTES", 1000)
    np.save(tmp_path / "X.npy", X := np.random.default_rng(0).normal(size=(301, 7)))
    pieces = dict(parcels.pack("data", np.load(tmp_path / "X.npy", mmap_mode="r")))
    assert pieces["data"][1:] == [X.nbytes]
    np.testing.assert_array_equal(parcels.unpack("data", pieces.get), X)


def test_a_local_run_imports_no_dask_and_binds_no_port():
    script = f"""
import sys
bound = []
sys.addaudithook(lambda event, arguments: event in ("socket.bind", "socket.connect") and bound.append(arguments))
import optbench
optbench.run({SMALL})
assert not bound and not {{"dask", "distributed"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_plot_paths_reuses_tuning_and_stores_no_paths(run, cli):
    run()
    stored = set(cache_root().glob("units/*/*"))
    drawn = cli("plot-paths", "trial.yaml")
    assert re.search(r"Reused (\d+) of \1 units", drawn.err)
    assert set(cache_root().glob("units/*/*")) == stored
