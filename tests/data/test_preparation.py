import json
from dataclasses import replace
from fractions import Fraction
from statistics import mean, pstdev

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from optbench.data import memory
from optbench.data.load import load_dataset
from optbench.data.moments import column_moments
from optbench.data.preparation import Preparation
from optbench.data.rows import Rows, Text
from optbench.data.spec import DatasetSpec
from optbench.data.split import split_at_random
from optbench.errors import InputError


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
    means, _, deviations = column_moments(store(X))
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
    for row in np.flatnonzero(split_at_random(np.zeros(40), 0.2, 0.2, seed=0)):
        lines[row] = "1e9,new,-1e9"
    after = load_text("\n".join(["x,kind,y", *lines]), **keys)
    assert after.preparation.to_json() == before.preparation.to_json()
    assert_array_equal(after.train.X, before.train.X)
    assert after.digest != before.digest
    assert after.file_digests != before.file_digests


def test_features_stay_with_their_targets_through_the_split(load_text):
    data = load_text("".join(f"{f'{2 * row},' * 20}{2 * row}\n" for row in range(5000)), task="regression", split={})
    for part in data.train, data.validation, data.test:
        assert_array_equal(part.X, np.tile(part.y[:, None], 20))
        assert part.X.flags.c_contiguous


def prepared(numbers, text=None, **options):
    text = text or {}
    rows = Rows((*(f"x{i}" for i in range(numbers.shape[1])), *text), numbers, np.zeros(numbers.shape[0]), text)
    preparation = Preparation.fit(rows, **{"standardize": True, "intercept": True} | options)
    return Preparation.from_json(preparation.to_json()), rows


@pytest.mark.parametrize(("offset", "scale"), [(1e15, 3), (-1e15, 0.2), (0, 1e200), (0, 1e-200), (1e200, 1e190)])
def test_standardised_cells_equal_exact_arithmetic(offset, scale):
    x = (offset + scale * np.random.default_rng(3).normal(size=200)).tolist()
    preparation, rows = prepared(np.array(x)[:, None])
    centre, deviation = mean(map(Fraction, x)), Fraction(pstdev(x))
    exact = [float((Fraction(cell) - centre) / deviation) for cell in x]
    assert_allclose(preparation.transform(rows).ravel(), exact, atol=1e-12)
    preparation, rows = prepared(np.array(x)[:, None], degree=3)
    assert_allclose(preparation.transform(rows).std(axis=0), 1)


@pytest.mark.parametrize("store", [np.array, csr_array])
@pytest.mark.parametrize("standardize", [True, False])
def test_imputation_matches_scikit_learn(store, standardize):
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import StandardScaler

    rng = np.random.default_rng(4)
    X = rng.normal(3, 2, (80, 4)) * (rng.random((80, 4)) < [1, 1, 0.5, 0.5])
    X[rng.random(X.shape) < 0.2] = X[0, 0] = X[:, 3] = np.nan
    preparation, rows = prepared(store(X), standardize=standardize)
    expected = SimpleImputer(keep_empty_features=True).fit_transform(X)
    if standardize:
        expected = StandardScaler(with_mean=store is np.array).fit_transform(expected)
    assert_allclose(csr_array(preparation.transform(rows)).toarray(), expected, atol=1e-12)


def test_new_cells_find_their_levels():
    preparation, rows = prepared(np.empty((4, 0)), {"a": Text.of(["New York", "Oslo", "Rome", "Rome"])})
    new = replace(rows, text={"a": Text.of(["new  york", "", "Lima", "OSLO"])})
    assert_array_equal(preparation.transform(new), [[1, 0, 0], [0, 0, 1], [0, 0, 0], [0, 1, 0]])


def test_a_wide_table_is_sparse_and_holds_the_same_numbers():
    rng = np.random.default_rng(5)
    codes, x = rng.permutation(600) % 200, rng.normal(50, 3, (600, 2))
    text = {"town": Text.of([f"t{code:03}" for code in codes]), "sex": Text.of(list("fm" * 300))}
    rows = Rows(("x", "town", "z", "sex"), x, np.zeros(600), text)
    preparation = Preparation.fit(rows, standardize=True, intercept=True)
    X, z = preparation.transform(rows), (x - x.mean(axis=0)) / x.std(axis=0)
    assert_allclose(X.toarray(), np.c_[z[:, 0], np.eye(200)[codes], z[:, 1], np.arange(600) % 2], atol=1e-12)
    assert X.has_canonical_format
    assert X.data.all()
    assert X.indices.dtype == X.indptr.dtype == np.int32


@pytest.mark.parametrize("store", [np.array, csr_array])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("intercept", [True, False])
def test_powers_in_file_units_predict_the_same(store, standardize, intercept):
    rng = np.random.default_rng(6)
    X = np.c_[rng.normal(2, 1, 30), np.arange(30) % 2 * 0.3]
    preparation, rows = prepared(store(X), degree=3, standardize=standardize, intercept=intercept)
    assert preparation.features == ("x0", "x0^2", "x0^3", "x1", "x1^2", "x1^3")
    coef = rng.normal(size=(2, 6))
    file_coef, bias = preparation.in_file_units(coef, np.zeros(2))
    raw = np.column_stack([column**power for column in X.T for power in (1, 2, 3)])
    assert_allclose(raw @ file_coef.T + bias, preparation.transform(rows) @ coef.T, atol=1e-10)
    assert bias.any() == (standardize and intercept and store is np.array)


def test_powers_reproduce_the_certified_fit_of_filip(shared_data):
    published = next(fit for fit in json.loads((shared_data / "published.json").read_text()) if "filip" in fit["id"])
    spec = DatasetSpec(path=shared_data / published["file"], skip_rows=60, target="col1", polynomial=10, split=None)
    data = load_dataset(spec, "regression", True)
    Q, R = np.linalg.qr(np.c_[data.train.X, np.ones(82)])
    weights = np.linalg.solve(R, Q.T @ data.train.y)[None]
    coef, bias = data.preparation.in_file_units(weights[:, :-1], weights[:, -1])
    assert_allclose([*bias, *coef[0]], published["published"], rtol=1e-9)


def test_the_summary_counts_what_was_imputed_and_left_out(load_text):
    data = load_text("id,x,kind,y\n1,1,a,no\n2,,b,yes\n3,100,a,\n4,3,,no\n", "id,x,kind,y\n5,NA,c,YES\n6,1,a,\n")
    assert_array_equal(data.train.X, [[1, 0, 1, 0], [2, 0, 0, 1], [3, 1, 0, 0]])
    assert_array_equal(np.c_[data.test.X, data.test.y], [[2, 0, 0, 0, 1]])
    summary = "\n".join(data.summary)
    for line in ["4 rows (3 train, 1 test)", "2 rows with no target", 'left out: "id"', "mean: 2, in x", "has: 1"]:
        assert line in summary


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("x,y\n1,a\n2,A\n3,\n", {}, "one class"),
        ("x,y\n1,a\n2,b\n", {"split": {}}, "2 rows are too few"),
        ("x,y\n1,a\n2,b\n", {"test": "x,y\n1,a.\n"}, 'It is "a" with a dot'),
        ("x,y\n1e200,a\n2,b\n", {"polynomial": 2}, r'"x\^2" is too large'),
    ],
)
def test_faults_are_named(load_text, text, keys, message):
    with pytest.raises(InputError, match=message):
        load_text(text, **keys)


def test_a_matrix_beyond_memory_is_refused(load_text, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 10**5)
    with pytest.raises(InputError, match=r"300 rows × 50 features do not fit in memory.*polynomial"):
        load_text("x,y\n" + "1.5,a\n2,b\n" * 150, polynomial=50)
    with pytest.raises(InputError, match="do not fit in memory"):
        load_dataset(DatasetSpec(name="synthetic_regression"), "regression", True)
