import os
import resource
import subprocess
import sys

import numpy as np
import pytest

from optbench.data import memory
from optbench.data.load import load_dataset
from optbench.data.readers import npy, read_files
from optbench.data.readers.file import File
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError
from optbench.results.read import read_results

CELLS = np.random.default_rng(0).integers(0, 100, (60, 4))


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(npy, "_WINDOW_CELLS", 50)

    def call(task="regression", **keys):
        for key in [key for key, value in keys.items() if isinstance(value, np.ndarray)]:
            np.save(tmp_path / f"{key}.npy", keys[key])
            keys[key] = tmp_path / f"{key}.npy"
        return load_dataset(DatasetSpec(**{"split": "none", "standardize": False} | keys), task, True)

    return call


@pytest.mark.parametrize("kind", ["u1", ">i4", "f2", "f4", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_any_type_and_order_gives_the_same_numbers(load, kind, order):
    train = load(path=CELLS.astype(kind, order)).train
    assert np.array_equal(np.c_[train.X, train.y], CELLS)


def test_the_target_is_any_column_or_another_file(load):
    chosen = load(path=CELLS, test_path=CELLS[:9], target="col2", drop=["col3"])
    assert np.array_equal(np.c_[chosen.test.X, chosen.test.y], CELLS[:9, [0, 3, 1]])
    for labels in (["no", "yes"], ["yes", "no"]):
        apart = load("classification", path=CELLS, target_path=np.array(labels * 30))
        assert np.array_equal(apart.train.X, CELLS)
        assert [apart.classes[int(index)] for index in apart.train.y] == labels * 30
        assert len(apart.file_digests) == 2


def test_new_rows_need_no_target(load, tmp_path):
    schema = load(path=CELLS, drop=["col1"]).preparation.schema
    np.save(tmp_path / "new.npy", CELLS[:, :3])
    (rows,) = read_files([File(tmp_path / "new.npy", "")], DatasetSpec(path="new.npy"), "regression", schema)
    assert np.array_equal(rows.numbers, CELLS[:, 1:3])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"path": np.zeros((2, 2, 2))}, "must be .rows, columns"),
        ({"path": np.zeros((0, 2))}, "path.npy"),
        ({"path": np.arange(5)}, "no feature column"),
        ({"path": CELLS.astype(complex)}, "real numbers"),
        ({"path": CELLS.astype(object)}, "cannot read path.npy"),
        ({"path": np.where(np.arange(240).reshape(60, 4) == 202, np.inf, 1)}, r"\[50, 2\] is inf"),
        ({"path": np.where(np.arange(240).reshape(60, 4) == 203, np.inf, 1)}, r"\[50, 3\] is inf"),
        ({"path": CELLS, "target_path": np.arange(59)}, "one value a row"),
        ({"path": CELLS, "target_path": np.arange(60), "target": "col1"}, "already gives the target"),
        ({"path": CELLS, "target_path": np.arange(60), "test_path": CELLS}, "must be an .npz"),
        ({"path": CELLS, "test_path": CELLS[:, :2]}, "has 2 columns"),
    ],
)
def test_bad_arrays_are_explained(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(**keys)


def test_a_truncated_file_is_explained(load, tmp_path):
    np.save(path := tmp_path / "cut.npy", CELLS)
    path.write_bytes(path.read_bytes()[:-8])
    with pytest.raises(InputError, match=r"cannot read cut\.npy"):
        load(path=path)


def test_no_room_in_memory_or_on_disk_is_explained(monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 10**7)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, before[1]))
    try:
        with pytest.raises(InputError, match="Nor is there room on disk"):
            memory.allocate(10**5, 100)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to RLIMIT_DATA")
def test_rows_larger_than_the_memory_allowed_train_to_the_same_numbers(run, tmp_path, monkeypatch):
    allowed = 450 * 10**6
    X = np.random.default_rng(0).integers(-100, 100, (800_000, 101), np.int8)
    X[:, -1] = X[:, 0] // 2 + X[:, -1] // 4
    assert 8 * X.size > allowed
    np.save(tmp_path / "large.npy", X)
    monkeypatch.setenv("OPTBENCH_CACHE_GB", "0.1")  # so that both runs prepare the rows themselves
    keys = {"model": "linear_regressor", "loss": "squared", "optimizer": {"name": "sgd", "lr": 0.001}, "seeds": 1}
    free = run(dataset="large.npy", training={"epochs": 1}, **keys)

    limited = subprocess.run(
        [sys.executable, "-m", "optbench", "run", "trial.yaml", "--no-plots", "--fresh", "--jobs", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (allowed, allowed)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread's buffers count too
        capture_output=True,
        text=True,
    )
    (tmp_path / "large.npy").unlink()
    assert limited.returncode == 0, limited.stderr
    bound = read_results(tmp_path / "results" / "trial")
    assert bound.metrics["seconds"][0] != free.metrics["seconds"][0]
    assert bound.optima["status"].tolist() == ["certified"]
    for column in ("objective", "optimum", "test_rmse"):
        assert bound.metrics[column][0] == pytest.approx(free.metrics[column][0], rel=1e-12)
