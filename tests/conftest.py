import json
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from optbench.cache import cache_root
from optbench.cli.app import main
from optbench.optimizers import OPTIMIZERS
from optbench.plugins import loading
from optbench.problem import LOSSES
from optbench.results.read import read_results

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real public files, which is not part of the repository."""
    folder = Path(os.environ.get("OPTBENCH_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data files are absent")
    return folder


@pytest.fixture(scope="session")
def kernel_cache():
    (folder := cache_root() / "kernels").mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def caches(tmp_path_factory):
    return tmp_path_factory.mktemp("caches")


@pytest.fixture(autouse=True)
def own_cache(kernel_cache, caches, monkeypatch):
    """Tests share compiled kernels, but never each other's finished work."""
    root = Path(tempfile.mkdtemp(dir=caches))
    (root / "kernels").symlink_to(kernel_cache, target_is_directory=True)
    monkeypatch.setenv("OPTBENCH_CACHE", str(root))


@pytest.fixture(autouse=True)
def forget_plugins():
    """Yields a function that leaves the catalogs as a new process has them."""
    before = [(catalog, dict(catalog)) for catalog in (OPTIMIZERS, LOSSES)]

    def forget():
        loading._files.clear()
        loading._load_entry_points.cache_clear()
        for catalog, items in before:
            catalog.clear()
            catalog.update(items)

    yield forget
    forget()


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Call the command line, in this process and in an empty working directory."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["optbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Finished(stopped.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def run(cli):
    """Run a config, given as keys over a small default one, and return its stored results."""

    def call(*arguments, status=0, **keys):
        config = {"dataset": "breast_cancer", "model": "linear_classifier", "loss": "logistic"}
        config |= {"optimizer": "sgd", "training": {"epochs": 5}, "seeds": 2} | keys
        Path("trial.yaml").write_text(json.dumps(config, default=str))
        call.last = cli("run", "trial.yaml", "--no-plots", *arguments)
        assert call.last.status == status, call.last.err
        return None if status == 2 else read_results(Path("results", config.get("name", "trial")))

    return call
