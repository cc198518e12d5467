import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from optbench.data.load import load_dataset
from optbench.data.spec import DatasetSpec


def generate(task="classification", **keys):
    return load_dataset(DatasetSpec(name=f"synthetic_{task}", **keys), task, True)


@pytest.mark.parametrize("features", [2, 7, 10])
@pytest.mark.parametrize("keys", [{}, {"standardize": True}, {"sparsity": 0.5}])
def test_the_covariance_has_the_condition_asked_for(features, keys):
    X = generate(rows=20_000, features=features, condition=1e4, split=None, **keys).train.X
    X = X.toarray() if "sparsity" in keys else X
    assert np.linalg.cond(np.cov(X.T)) == pytest.approx(1e4, rel=0.1)


@pytest.mark.parametrize("sparsity", [0, 0.5])
def test_signal_and_noise_have_their_stated_sizes(sparsity):
    train = generate("regression", rows=20_000, noise=0.3, condition=100, sparsity=sparsity).train
    X = train.X.toarray() if sparsity else train.X
    fitted = X @ np.linalg.lstsq(X, train.y)[0]
    assert (fitted.std(), (train.y - fitted).std()) == pytest.approx((1, 0.3), rel=0.05)


def test_the_seed_fixes_the_rows():
    assert generate(seed=1).digest == generate(seed=1).digest != generate(seed=2).digest


@pytest.mark.parametrize(
    ("task", "key"),
    [("classification", "label_noise"), ("classification", "outliers"), ("regression", "outliers")],
)
@pytest.mark.parametrize("sparsity", [0, 0.5])
def test_a_corruption_sweep_keeps_its_rows_and_spares_held_out_ones(task, key, sparsity):
    clean, some, more = (generate(task, sparsity=sparsity, **{key: share}) for share in (0, 0.1, 0.3))
    few, many = (data.train.y != clean.train.y for data in (some, more))
    assert (few.sum(), many.sum(), (few & many).sum()) == (60, 180, 60)
    moved = np.abs(more.train.X - clean.train.X).sum(axis=1) > 0
    assert_array_equal(moved, many & ((task, key) == ("classification", "outliers")))
    assert_array_equal(more.test.y, clean.test.y)
    assert_array_equal(more.validation.y, clean.validation.y)
    assert (generate(task, sparsity=sparsity, corrupt="all", **{key: 0.1}).test.y != clean.test.y).sum() == 20


def test_sparse_rows_are_never_dense_on_the_way():
    X = generate(rows=200_000, features=100_000, sparsity=0.99999, split=None).train.X  # 160 GB if dense
    assert X.nnz == pytest.approx(200_000, rel=0.02)
    assert X.has_canonical_format


def test_peak_memory_stays_near_the_prepared_matrix(monkeypatch):
    monkeypatch.setattr("optbench.data.regrouping._LARGE_BYTES", 2**20)
    tracemalloc.start()
    generate(rows=20_000, features=100, condition=10, standardize=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * 20_000 * 100 * 8
