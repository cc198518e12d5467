"""Inputs of many blocks, which are moved in place and shared between threads."""

import numpy as np
import pytest
from scipy import sparse

from optbench.data import blocks
from optbench.data.load import load_dataset
from optbench.data.moments import column_moments
from optbench.data.readers import read_files
from optbench.data.readers.file import File
from optbench.data.rows import Rows, numbered_columns
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

NAMES = [f"x{index}" for index in range(30)]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Over eight megabytes, so that Arrow gives enough batches for two threads."""
    cells = np.random.default_rng(0).integers(1, 2**20, (1_000, len(NAMES))) / 64
    lines = "".join(",".join(map(repr, row)) + "\n" for row in cells.tolist())
    (path := tmp_path_factory.mktemp("large") / "table.csv").write_text(",".join(NAMES) + "\n" + lines * 30)
    return path, np.tile(cells, (30, 1))


def read(path, **keys):
    return read_files([File.at(path, "dataset.path")], DatasetSpec(path=path, **keys), "regression")[0]


@pytest.mark.parametrize(
    "keys",
    [
        {"target": "x29"},
        {"target": "x0"},
        {"target": "x7", "weight": "x3", "drop": ["x20"]},
        {"target": "x0", "weight": "x1", "features": NAMES[1:]},
        {"target": "x0", "features": ["x5", "x6"]},
    ],
)
def test_each_cell_of_a_table_reaches_its_place(table, keys):
    path, cells = table
    rows = read(path, **keys)
    assert np.array_equal(rows.numbers, cells[:, [NAMES.index(name) for name in rows.columns]])
    assert np.array_equal(rows.target, cells[:, NAMES.index(keys["target"])])
    if "weight" in keys:
        assert np.array_equal(rows.weights, cells[:, NAMES.index(keys["weight"])])


def test_a_late_infinite_cell_is_named_or_counts_as_missing(table, tmp_path):
    (path := tmp_path / "late.csv").write_text(table[0].read_text() + "1.5,inf" + ",2.5" * 28 + "\n")
    with pytest.raises(InputError, match='line 30002, column "x1": inf is not finite'):
        read(path)
    assert np.argwhere(np.isnan(read(path, missing=["inf"]).numbers)).tolist() == [[30_000, 1]]


def test_one_thread_prepares_the_same_numbers(table, monkeypatch):
    monkeypatch.setenv("OPTBENCH_CACHE_GB", "0")
    spec = DatasetSpec(path=table[0], weight="x3")
    shared = load_dataset(spec, "regression", True, refit=True)
    monkeypatch.setattr(blocks, "_FEW_BLOCKS", np.inf)
    assert load_dataset(spec, "regression", True, refit=True).digest == shared.digest


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("shares", [(0.5, 0.2, 0.2, 0.1), (0.1, 0, 0.9, 0), (1, 0, 0, 0)])
def test_dividing_in_place_equals_indexing(storage, shares):
    rng = np.random.default_rng(1)
    X = rng.random((40_000, 12)) * (rng.random((40_000, 12)) < 0.3)
    assigned = rng.choice(4, len(X), p=shares)  # the fourth share is left out
    parts = [np.flatnonzero(assigned == part) for part in range(3)]
    divided = Rows(numbered_columns(12), storage(X), np.zeros(len(X))).divide(parts)
    for rows, part in zip(divided, parts, strict=True):
        assert np.array_equal(rows.numbers.toarray() if rows.is_sparse else rows.numbers, X[part])


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_moments_over_many_blocks(storage):
    rng = np.random.default_rng(2)
    X, weights = (
        rng.normal(3, 2, (60_000, 10)) * (rng.random((60_000, 10)) < np.linspace(0.1, 1, 10)),
        rng.random(60_000),
    )
    mean, _, deviation = column_moments(storage(X), weights)
    np.testing.assert_allclose(mean, np.average(X, axis=0, weights=weights))
    np.testing.assert_allclose(deviation**2, np.average((X - mean) ** 2, axis=0, weights=weights))
