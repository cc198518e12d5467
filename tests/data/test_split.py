import numpy as np
import pytest
from numpy.testing import assert_array_equal

from optbench.data.load import load_dataset
from optbench.data.spec import DatasetSpec
from optbench.data.split import TEST, TRAIN, VALIDATION, split_at_random, split_by_group, split_in_order
from optbench.errors import InputError


@pytest.fixture
def rows_of(tmp_path):
    """The row numbers in each part, for a file whose column `by` holds these cells."""

    def load(cells, split, name="by", **options):
        path = tmp_path / "rows.csv"
        path.write_text(f"x,{name},y\n" + "".join(f"{i},{cell},{'aab'[i % 3]}\n" for i, cell in enumerate(cells)))
        spec = DatasetSpec(path=path, split=split, standardize=False, features=["x"])
        data = load_dataset(spec, "classification", True, **options)
        return [part.X[:, 0].astype(int).tolist() if part else [] for part in (data.train, data.validation, data.test)]

    return load


@pytest.mark.parametrize("seed", range(20))
def test_random_splits_are_stratified_whatever_the_labels(seed):
    rng = np.random.default_rng(seed)
    strata = rng.choice(4, rng.integers(20, 200), p=[0.6, 0.3, 0.08, 0.02])
    parts = split_at_random(strata, 0.1, 0.25, seed)
    assert set(strata[parts == TRAIN]) == set(strata)
    for part, share in [(VALIDATION, 0.1), (TEST, 0.25)]:
        counts = np.bincount(strata[parts == part], minlength=4)
        assert np.abs(counts - share * np.bincount(strata, minlength=4)).max() <= 1
    assert_array_equal(parts, split_at_random(3 - strata, 0.1, 0.25, seed))
    assert_array_equal(parts == TEST, split_at_random(strata, 0, 0.25, seed) == TEST)
    assert not np.array_equal(parts, split_at_random(strata, 0.1, 0.25, seed + 1))


@pytest.mark.parametrize("seed", range(20))
def test_groups_and_times_are_never_cut(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(rng.integers(3, 40), size=300)
    grouped, ordered = split_by_group(values, values % 2, 0.2, 0.2, seed), split_in_order(values, 0.2, 0.2)
    for parts in grouped, ordered:
        assert set(parts) == {TRAIN, VALIDATION, TEST}
        assert len(set(zip(values, parts, strict=True))) == len(set(values))
        assert abs((parts == TEST).sum() - 60) <= np.bincount(values).max()
    assert (np.diff(ordered[np.argsort(values)]) >= 0).all()


def test_seventeen_rows_are_enough(rows_of):
    assert list(map(len, rows_of(range(17), {}))) == [11, 3, 3]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("train", ["T", "F"]),
        ("latest", [1, 0]),
        ("part", ["Training", "TEST"]),
        ("fit", ["yes", "no"]),
        ("is_test", [0, 1]),
    ],
)
def test_a_column_names_the_test_rows_and_validation_is_carved(rows_of, name, cells):
    train, validation, test = rows_of([cells[0]] * 10 + [cells[1]] * 4, {"column": name}, name)
    assert (sorted(train + validation), len(validation), test) == (list(range(10)), 2, [10, 11, 12, 13])


def test_a_column_may_name_all_three_parts(rows_of):
    assert rows_of(["val", "train", "train", "test"], {"column": "by"}) == [[1, 2], [0], [3]]


def test_dates_order_the_split(rows_of):
    dates = [f"{day}/1/2024" for day in range(14, 4, -1)]
    assert rows_of(dates, {"time": "by"}) == [[4, 5, 6, 7, 8, 9], [2, 3], [0, 1]]


@pytest.mark.parametrize(
    ("cells", "kind", "message"),
    [
        (["train", "train", "train", "tset"], "column", 'line 5, column "by": "tset" names no part'),
        ([0, 1, 2, 1], "column", '"2" names no part'),
        (["test"] * 4, "column", "no row for training"),
        (["p", "q", "", "r"], "group", "line 4.* is missing"),
        (["p", "q"] * 4, "group", "2 groups are too few"),
        ([1, 1, 3, 2], "time", "leaves one class"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(rows_of, cells, kind, message):
    with pytest.raises(InputError, match=message):
        rows_of(cells, {kind: "by"})


@pytest.mark.parametrize("split", [{}, {"group": "by"}])
def test_folds_share_out_all_but_the_test_rows(rows_of, split):
    cells = np.arange(90) // 3
    train, validation, test = rows_of(cells, split)
    folds = [rows_of(cells, split, fold=(k, 4)) for k in range(4)]
    assert sorted(row for fold in folds for row in fold[1]) == sorted(train + validation)
    for fitted, validated, held in folds:
        assert (sorted(fitted + validated), held) == (sorted(train + validation), test)
        assert np.bincount(np.array(validated) % 3 // 2).tolist() == [12, 6]
        assert not split or set(cells[fitted]).isdisjoint(cells[validated])


def test_folds_in_time_are_expanding_windows(rows_of):
    for k in range(3):
        expected = [range(4 * k + 4), range(4 * k + 4, 4 * k + 8), range(16, 20)]
        assert rows_of(range(20), {"time": "by"}, fold=(k, 3)) == list(map(list, expected))


def test_a_refit_trains_on_all_rows(rows_of):
    assert rows_of(range(20), {"time": "by"}, refit=True) == [list(range(20)), [], []]
