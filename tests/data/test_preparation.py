from dataclasses import replace
from statistics import mean, pstdev

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from optbench.data.moments import column_moments
from optbench.data.preparation import Preparation
from optbench.data.rows import Rows, Text
from optbench.data.split import split_rows


def mixed_rows():
    rng = np.random.default_rng(0)
    numbers = rng.normal([5, -40, 14.62], [2, 9, 0], (60, 3))
    text = {"kind": Text.of(list("abc" * 20)), "sex": Text.of(list("mf" * 30))}
    return Rows(("x", "kind", "z", "sex", "same"), numbers, rng.normal(1e5, 1, 60), text)


@pytest.mark.parametrize("store", [np.array, csr_array])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e15, 3), (0, 1e200), (0, 1e-200), (14.62, 0)])
def test_moments_equal_exact_arithmetic(store, offset, scale):
    X = offset + scale * np.random.default_rng(1).normal(size=(1000, 3))
    X[::2, 1] = X[:, 2] = 0
    means, deviations = column_moments(store(X))
    assert_allclose(means, [mean(column) for column in X.T.tolist()], rtol=1e-11)
    assert_allclose(deviations, [pstdev(column) for column in X.T.tolist()], rtol=1e-12)


def test_only_numeric_columns_are_standardised():
    rows = mixed_rows()
    preparation = Preparation.fit(rows, standardize=True, intercept=True)
    X = preparation.transform(rows)
    assert preparation.features == ("x", "kind=a", "kind=b", "kind=c", "z", "sex=m", "same")
    numbers = rows.numbers[:, :2]
    assert_allclose(X[:, [0, 4]], (numbers - numbers.mean(axis=0)) / numbers.std(axis=0))
    assert_array_equal(X[:3, [1, 2, 3, 5]], [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 1]])
    assert not X[:, 6].any()


@pytest.mark.parametrize("intercept", [True, False])
def test_a_model_in_file_units_predicts_the_same(intercept):
    rows = mixed_rows()
    preparation = Preparation.fit(rows, standardize=True, intercept=intercept, centre_target=True)
    unscaled = Preparation.fit(rows, standardize=False, intercept=intercept).transform(rows)
    coef, bias = np.random.default_rng(2).normal(size=(2, 7)), np.array([1.0, 2.0]) * intercept
    file_coef, file_bias = preparation.in_file_units(coef, bias)
    expected = preparation.transform(rows) @ coef.T + bias + preparation.target_offset
    assert_allclose(unscaled @ file_coef.T + file_bias, expected, rtol=1e-12)
    assert preparation.target_offset == pytest.approx(rows.target.mean() * intercept)
    assert file_bias.any() == intercept


def test_json_restores_the_transform_and_unseen_categories_set_nothing():
    rows = mixed_rows()
    preparation = Preparation.fit(rows, standardize=True, intercept=True, centre_target=True)
    restored = Preparation.from_json(preparation.to_json())
    assert_array_equal(restored.transform(rows), preparation.transform(rows))
    assert restored.target_offset == preparation.target_offset
    new = replace(rows, text=rows.text | {"kind": Text.of(["other"] * 60)})
    assert not restored.transform(new)[:, 1:4].any()


def test_sparse_rows_are_scaled_like_dense_ones_without_centring(load_text):
    keys = {"task": "regression", "standardize": True}
    sparse = load_text("98 1:-1\n100\n102 1:1\n104 1:2\n", **keys)
    assert_allclose(sparse.train.X.toarray().ravel(), np.array([-1, 0, 1, 2]) / np.sqrt(1.25))
    assert_array_equal(sparse.train.y, [-3, -1, 1, 3])


def test_held_out_rows_teach_nothing(load_text):
    lines = [f"{row},{'ab'[row % 2]},{row * row}" for row in range(40)]
    keys = {"task": "regression", "standardize": True, "split": {}}
    before = load_text("\n".join(["x,kind,y", *lines]), **keys)
    for row in np.concatenate(split_rows(np.zeros(40), 0.2, 0.2, seed=0)[1:]):
        lines[row] = "1e9,new,-1e9"
    after = load_text("\n".join(["x,kind,y", *lines]), **keys)
    assert after.preparation.to_json() == before.preparation.to_json()
    assert_array_equal(after.train.X, before.train.X)
    assert after.digest != before.digest
    assert after.file_digests != before.file_digests


def test_features_stay_with_their_targets_through_the_split(load_text):
    data = load_text("".join(f"{f'{row},' * 20}{row}\n" for row in range(50)), task="regression", split={})
    for part in data.train, data.validation, data.test:
        assert_array_equal(part.X, np.tile(part.y[:, None], 20))
        assert part.X.flags.c_contiguous


@pytest.mark.parametrize("seed", range(20))
def test_splits_are_stratified_partitions_whatever_the_labels(seed):
    rng = np.random.default_rng(seed)
    strata = rng.choice(4, rng.integers(20, 200), p=[0.6, 0.3, 0.08, 0.02])
    parts = split_rows(strata, 0.1, 0.25, seed)
    assert sorted(np.concatenate(parts)) == list(range(len(strata)))
    assert set(strata[parts[0]]) == set(strata)
    for part, share in zip(parts[1:], [0.1, 0.25], strict=True):
        assert np.abs(np.bincount(strata[part], minlength=4) - share * np.bincount(strata, minlength=4)).max() <= 1
    for part, relabelled in zip(parts, split_rows(3 - strata, 0.1, 0.25, seed), strict=True):
        assert_array_equal(part, relabelled)
    assert_array_equal(parts[2], split_rows(strata, 0, 0.25, seed)[2])
    assert not np.array_equal(parts[0], split_rows(strata, 0.1, 0.25, seed + 1)[0])
