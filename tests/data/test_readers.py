import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets

from optbench.data.load import load_dataset
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

CLEAN = "x,city,y\n1.5,Rome,no\n2,None,yes\n-3,Oslo,no\n"


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("Rome", '"Rome"'),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
    ],
)
def test_csv_as_it_is_commonly_saved(load_text, text):
    data = load_text(text)
    assert data.preparation.features == ("x", "city=None", "city=Oslo", "city=Rome")
    assert_array_equal(data.train.X, [[1.5, 0, 0, 1], [2, 1, 0, 0], [-3, 0, 1, 0]])
    assert_array_equal(data.train.y, [0, 1, 0])


@pytest.mark.parametrize(
    ("text", "features"),
    [
        ("1,2,0\n3,4,1\n5,6,1\n", ("col1", "col2")),
        ("1,a,no\n3,b,yes\n5,a,yes\n", ("col1", "col2=b")),
        ("a,no\nb,yes\na,yes\n", ("col1=b",)),
        ("kind,y\na,no\nb,yes\na,yes\n", ("kind=b",)),
        ("0,1,2\n1,2,0\n3,4,1\n5,6,1\n", ("0", "1")),
        (",2020,y\n1,2,0\n3,4,1\n5,6,1\n", ("col1", "2020")),
    ],
)
def test_a_header_is_told_from_a_row(load_text, text, features):
    data = load_text(text)
    assert (data.preparation.features, len(data.train.y)) == (features, 3)


def test_types_come_from_the_whole_column(load_text):
    data = load_text("x,y\n" + "1,a\n" * 50_000 + "0.4,b\n")
    assert data.train.X[-1, 0] == 0.4


def test_categories_stay_as_typed(load_text):
    data = load_text("zip,ok,y\n01,true,a\n1,false,b\n10,true,a\n", categorical=["zip"])
    assert data.preparation.features == ("zip=01", "zip=1", "zip=10", "ok=true")


def test_accents_merge_and_look_alike_categories_are_pointed_out(load_text):
    data = load_text("city,y\nZ\u00fcrich,a\nZu\u0308rich,b\nRome,a\nROME.,b\n")
    assert data.preparation.features == ("city=ROME.", "city=Rome", "city=Zürich")
    assert 'in column "city", "ROME." and "Rome" count as different categories' in data.summary


def test_a_test_file_is_matched_by_name_and_typed_like_the_training_file(load_text):
    data = load_text("x,kind,y\n1,a,p\n2,7,q\n3,b,q\n", test="y,kind,x\nq,7,5\n")
    assert_array_equal(data.test.X, [[5, 1, 0, 0]])
    assert_array_equal(data.test.y, [1])


@pytest.mark.parametrize("labels", [("0", "1"), ("-1", "+1"), ("2", "10"), ("no", "yes"), ("1.0", "2.0")])
def test_label_coding_changes_nothing(load_text, labels):
    def load(names):
        return load_text("x,y\n" + "".join(f"{x},{names[x % 3 == 0]}\n" for x in range(30)), split={})

    assert load(labels).digest == load("ab").digest


def test_the_positive_class_comes_last(load_text):
    assert load_text(CLEAN, positive="no").classes == ("yes", "no")
    assert load_text(CLEAN, positive="NO").classes == ("yes", "no")
    assert load_text("+1 1:1\n-1 1:2\n1.0 1:3\n", positive="+1").classes == ("-1", "1")
    assert load_text("x,y\n1,10\n2,9\n3,-1\n").classes == ("-1", "9", "10")


def test_libsvm_files_share_one_base_and_one_width(load_text):
    data = load_text("1 0:1 2:1\n-1 1:1\n", test="1 2:1\n-1 1:1 3:2\n")
    assert_array_equal(data.train.X.toarray(), [[1, 0, 1, 0], [0, 1, 0, 0]])
    assert_array_equal(data.test.X.toarray(), [[0, 0, 1, 0], [0, 1, 0, 2]])


def test_libsvm_rows_are_canonical(load_text):
    X = load_text("# about\n1\n-1 qid:4 3:.5 1:-2e1 2:0 # why\n\n").train.X
    assert (X.indptr.tolist(), X.indices.tolist(), X.data.tolist()) == ([0, 0, 2], [0, 2], [-20, 0.5])
    assert X.indices.dtype == np.int32


def test_npz_with_text_labels(load_text):
    X = np.asfortranarray(np.arange(9).reshape(3, 3))
    data = load_text(npz(X=X, y=["b", "a", "b"]), format="npz", drop="col2")
    assert_array_equal(data.train.X, X[:, [0, 2]])
    assert_array_equal(data.train.y, [1, 0, 1])
    assert data.train.X.flags.c_contiguous


@pytest.mark.parametrize(
    ("text", "keys", "key", "words"),
    [
        ("", {}, "path", "is empty"),
        ("x,y\n", {}, "path", "no rows"),
        ("x,y\n1,a\n2,a\n", {}, "target", "one class"),
        ("x,x,y\n1,2,a\n", {}, "path", '2 columns named "x"'),
        ("x;y\n1;a\n\n12,5x;b\n3;a\n", {}, "path", 'line 4, column "x": "12,5x"'),
        ("x,y\n1,a\ninf,b\n", {}, "path", "line 3.*not finite"),
        ("x,y\n" + "1,a\n" * 200 + "2,b,3\n", {}, "path", "line 202 has 3 cells"),
        ("x,y\n" + "1,a\n" * 200 + "2\n", {}, "path", "line 202 has 1 cell"),
        ("2020,y\n" + "1,a\n2,b\n" * 20, {}, "header", "cannot tell"),
        (CLEAN, {"target": "citty"}, "target", 'Did you mean "city"'),
        (CLEAN, {"positive": "yess"}, "positive", 'Did you mean "yes"'),
        (CLEAN, {"drop": ["y"]}, "drop", "is the target"),
        (CLEAN, {"task": "regression"}, "path", "linear_classifier"),
        (CLEAN, {"test": "x,city,y\n1,Rome,no.\n"}, "test_path", '"no." is not among'),
        (CLEAN, {"test": "x,y\n1,no\n"}, "test_path", 'no column "city"'),
        ("x,y\n1,a\n2,b\n", {"split": {}}, "split", "too few"),
        ("1 1:1\n-1 2:x\n", {}, "path", 'line 2: cannot read "2:x"'),
        ("1 1:1\n-1 2:1 2:3\n", {}, "path", "line 2 repeats"),
        ("1 1:1\n-1 1000000000000:1\n", {}, "path", "line 2: an index"),
        (npz(X=[[1], [np.inf]], y=[0, 1]), {"format": "npz"}, "path", r"X\[1, 0\] is inf"),
        (npz(X=[[1], [2]], y=[0]), {"format": "npz"}, "path", "shape"),
        (npz(data=[1]), {"format": "npz"}, "path", "not the arrays X and y"),
        (CLEAN, {"format": "npz"}, "path", "cannot read"),
        (None, {"path": "absent.csv"}, "path", "cannot read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_key_and_cause(load_text, text, keys, key, words):
    with pytest.raises(InputError, match=words) as caught:
        load_text(text, **keys)
    assert caught.value.key == f"dataset.{key}"


@pytest.mark.parametrize(("name", "task"), [("breast_cancer", "classification"), ("diabetes", "regression")])
def test_bundled_sets_equal_those_of_scikit_learn(name, task):
    theirs = getattr(datasets, f"load_{name}")()
    ours = load_dataset(DatasetSpec(name=name, split=None, standardize=False), task, True)
    assert_allclose(ours.train.X, theirs.data, rtol=1e-12)
    assert ours.preparation.features == tuple(theirs.feature_names)
    if ours.classes:
        assert_array_equal(np.array(ours.classes)[ours.train.y.astype(int)], theirs.target_names[theirs.target])
    else:
        assert_array_equal(ours.train.y, theirs.target)


@pytest.mark.parametrize("names", [("a1a", "a9a.t"), ("w8a", "heart_scale")])
def test_real_libsvm_files_equal_scikit_learns_reading(shared_data, names):
    paths = [shared_data / "libsvm" / name for name in names]
    ours = load_dataset(DatasetSpec(path=paths[0], test_path=paths[1], split=None), "classification", True)
    X, y, test_X, test_y = datasets.load_svmlight_files(paths)
    assert (ours.train.X != X).nnz == (test_X != ours.test.X).nnz == 0
    assert_array_equal(np.r_[ours.train.y, ours.test.y], np.r_[y, test_y] > 0)


def test_spambase_has_no_header(shared_data):
    path = shared_data / "published" / "spambase.data"
    data = load_dataset(DatasetSpec(path=path, split=None, standardize=False), "classification", True)
    assert_allclose(np.c_[data.train.X, data.train.y], np.loadtxt(path, delimiter=","), rtol=1e-15)


def test_a_german_export(load_text):
    data = load_text("Kunden-Nr;Alter;y\n7;30;Ja\n9;#NV;Nein\n8;40;Ja\n")
    assert (data.classes, data.train.X.tolist()) == (("Nein", "Ja"), [[30], [35], [40]])


def test_a_table_of_many_blocks_is_scaled_as_numpy_would(load_text):
    X = np.random.default_rng(0).standard_normal((30_001, 40)) + np.linspace(0, 50, 30_001)[:, None]
    X[:4000, 0], X[::7, 1], X[:, 2] = np.nan, np.nan, 14.62
    data = load_text(npz(X=X, y=np.arange(len(X)) % 2), format="npz", standardize=True)
    filled = np.delete(np.where(np.isnan(X), np.nanmean(X, axis=0), X), 2, axis=1)
    assert_allclose(np.delete(data.train.X, 2, axis=1), (filled - filled.mean(axis=0)) / filled.std(axis=0), atol=1e-11)
    assert not data.train.X[:, 2].any()
