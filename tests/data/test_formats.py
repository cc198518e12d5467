"""Sheets, Parquet, ARFF, LIBSVM and OpenML, and new rows in a format other than the training file's."""

import bz2
import gzip
import io
import lzma
import socket
from datetime import date
from decimal import Decimal
from urllib.error import URLError

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import datasets
from sklearn.utils import Bunch

from optbench.data.readers import read_files
from optbench.data.readers.file import File
from optbench.data.readers.openml import read_openml
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

GRID = [["size", "colour", "y"], [1.5, "dark, red", 3], [None, "blue", 4], [0, "blue", 6.5]]
HEAD = "% it's a note\n@RELATION r\n@attribute size real\n@attribute 'colour' {blue, 'dark, red'}\n"
HEAD += "@attribute y numeric % in %\n@data\n"
FRAME = pd.DataFrame(GRID[1:], columns=GRID[0])


def workbook(merge=None, **sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, grid in sheets.items():
        sheet = book.create_sheet(name)
        for row in grid:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(buffer)
    return buffer.getvalue()


def npz(**arrays):
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def cells(column):
    return [column.levels[code] for code in column.codes]


@pytest.fixture
def read(tmp_path):
    """Files have no suffix, so their format is told from their content."""

    def call(*contents, task="regression", like=None, **keys):
        files = [File(tmp_path / f"file{index}", "dataset.path") for index in range(len(contents))]
        for file, content in zip(files, contents, strict=True):
            file.path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_files(files, DatasetSpec(path=files[0].path, **keys), task, like)[-1]

    return call


SAME_TABLE = {
    "sheet": workbook(data=GRID),
    "sheet with a title": workbook(data=[["Sales"], [], *([None, *row] for row in GRID)]),
    "sheet after notes": workbook(notes=[["Read me"], ["Prices are net."]], data=GRID),
    "merged cells": workbook("B3:B4", data=GRID),
    "error cell": workbook(data=[*GRID[:2], ["#DIV/0!", "blue", "4"], GRID[3]]),
    "parquet": FRAME.to_parquet(),
    "parquet with an index": FRAME.set_axis([7, 3, 9]).astype({"colour": "category"}).to_parquet(),
    "arff": HEAD + "1.5, 'dark, red', 3\n?,blue,4 % why\n\n0\t\"blue\"\t6.5\n",
    "sparse arff": HEAD + "{0 1.5, 1 'dark, red', 2 3}\n{0 ?,2 4}\n{2 6.5}\n",
    "packed arff": gzip.compress((HEAD + "1.5,'dark, red',3\r\n?,blue,4\r\n0,blue,6.5").encode("utf-16")),
}


@pytest.mark.parametrize("name", SAME_TABLE)
@pytest.mark.parametrize("before", [(), ("size,colour,y\n1,a,2\n3,a,5\n",)], ids=["alone", "as test file"])
def test_every_table_format_gives_the_same_rows(read, before, name):
    rows = read(*before, SAME_TABLE[name])
    assert rows.columns == ("size", "colour")
    assert_array_equal(rows.numbers, [[1.5], [np.nan], [0]])
    assert cells(rows.text["colour"]) == ["dark, red", "blue", "blue"]
    assert_array_equal(rows.target, [3, 4, 6.5])


def test_a_sheet_is_chosen_by_name(read):
    assert_array_equal(read(workbook(a=GRID, B=GRID[:3]), sheet="b").target, [3, 4])


def test_parquet_types(read):
    columns = {"price": [Decimal("0.10"), None], "big": [2**60 + 1, 5], "day": [date(2020, 1, 2), date(2021, 3, 4)]}
    rows = read(pd.DataFrame(columns | {"y": [True, False]}).to_parquet(), task="classification")
    assert_array_equal(rows.numbers, [[0.1, 2.0**60], [np.nan, 5]])
    assert list(rows.left_out) == ["day"]
    assert cells(rows.target) == ["True", "False"]


def test_arff_codes_declared_nominal_are_categories(read):
    rows = read("@relation r\n@attribute k {8,\n4}\n@attribute y real\n@data\n4,1\n8,2\n")
    assert cells(rows.text["k"]) == ["4", "8"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_libsvm_equals_scikit_learns_reading(read, pack):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 9)) * 10.0 ** rng.integers(-300, 300, (60, 9)) * (rng.random((60, 9)) < 0.2)
    buffer = io.BytesIO()
    datasets.dump_svmlight_file(X, rng.normal(size=60), buffer, comment="about", query_id=np.arange(60))
    text = buffer.getvalue() + b"+1 0:+1. 2:-.5\t3:1E+2 4:1e-999\r\n"
    expected, y = datasets.load_svmlight_file(io.BytesIO(text))
    rows = read(pack(text))
    assert_array_equal(rows.numbers.toarray(), expected.toarray())
    assert_array_equal(rows.target, y)


def test_new_libsvm_rows_take_the_training_base_and_width(read):
    schema = read("1 0:1 2:1\n-1 1:1\n", drop="col1").schema
    rows = read("1:4 2:5\n2:6 7:1\n", like=schema)
    assert_array_equal(rows.numbers.toarray(), [[0, 5], [0, 6]])
    assert np.isnan(rows.target).all()
    assert rows.notes[-1].endswith("past the training file's 2: 1")


@pytest.mark.parametrize(
    "trained", ["a,b,y\n1,5,2\n4,3,7\n", "1 1:1 2:5\n0 1:4\n", npz(X=np.eye(2), y=[0, 1])], ids=len
)
@pytest.mark.parametrize("new", ["7,0\n8,9\n", "0 1:7\n0 1:8 2:9\n", npz(X=[[7, 0], [8, 9]])], ids=len)
def test_new_rows_may_come_in_another_format(read, trained, new):
    rows = read(new, like=read(trained).schema)
    assert_array_equal(sparse.csr_array(rows.numbers).toarray(), [[7, 0], [8, 9]])


@pytest.mark.parametrize(
    ("trained", "new", "message"),
    [
        ("1 1:1 2:1\n0 1:2\n", "1 1:1\n1 0:1\n", "line 2 has index 0"),
        ("1 1:1 2:1\n0 1:2\n", "1:1\n\n2:1\n", "line 2: without labels"),
        ("a,b,y\n1,5,2\n4,3,7\n", "1 3:1\n", "cannot match"),
        ("a,b,y\n1,u,2\n4,u,7\n", "1 1:1\n", '"b" held text'),
        ("a,b,y\n1,5,2\n4,3,7\n", npz(X=np.eye(3)), "3 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_new_rows_that_cannot_be_matched_are_refused(read, trained, new, message):
    with pytest.raises(InputError, match=message):
        read(new, like=read(trained).schema)


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        (workbook(a=GRID, b=GRID), {}, "several sheets.*`sheet`"),
        (workbook(sales=GRID), {"sheet": "sale"}, 'Did you mean "sales"'),
        (workbook(), {}, "is empty"),
        (workbook(a=GRID)[:500], {}, "as a workbook"),
        (workbook(a=[[], *GRID, [1, "blue", "7x"]]), {}, 'sheet "a", row 6'),
        (FRAME.to_parquet()[:-20], {}, "as Parquet"),
        (FRAME.to_parquet(), {"sep": ";"}, "does not apply"),
        (HEAD + "1,green,2\n", {}, 'line 7, column "colour": "green"'),
        (HEAD + "1x,blue,2\n", {}, 'line 7, column "size": "1x"'),
        (HEAD + "1,blue\n", {}, "line 7 has 2 values"),
        (HEAD + "1,blue,2,{5}\n", {}, "weights"),
        (HEAD + "{3 1}\n", {}, "line 7.*from 0 to 2"),
        (HEAD + "{0 1, 0 2}\n", {}, "at most once"),
        (HEAD.replace("real", "relational"), {}, "line 3.*not supported"),
        ("1 1:1\n0 1000000000000:1\n", {}, "line 2.*50,000,000"),
        ("1 1:1\n0 2:1,5\n", {}, 'line 2: cannot read "2:1,5"'),
        ("1 1:1\n0 2:1e999\n", {}, "line 2.*too large"),
        (gzip.compress(b"1 1:1\n" * 99, mtime=0)[:-9], {}, "cut short"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_faults_are_named(read, content, keys, message):
    with pytest.raises(InputError, match=message):
        read(content, **keys)


def test_openml_takes_the_default_target(monkeypatch):
    fetched = Bunch(frame=FRAME[["y", "size"]].assign(code=pd.Categorical(["1", "2", "1"])), target_names=["y"])
    monkeypatch.setattr(datasets, "fetch_openml", lambda data_id, **_: {61: fetched}[data_id])
    rows = read_openml(DatasetSpec(openml=61), "regression")
    assert_array_equal(rows.target, [3, 4, 6.5])
    assert cells(rows.text["code"]) == ["1", "2", "1"]


def test_sparse_openml_stays_sparse(monkeypatch):
    fetched = Bunch(frame=None, data=sparse.csr_matrix(np.eye(2)), target=np.array(["a", "b"], dtype=object))
    fetched.update(target_names=["y"], feature_names=["u", "v"], categories={})
    monkeypatch.setattr(datasets, "fetch_openml", lambda **_: fetched)
    rows = read_openml(DatasetSpec(openml=1), "classification")
    assert_array_equal(rows.numbers.toarray(), np.eye(2))
    assert cells(rows.target) == ["a", "b"]


def test_openml_without_a_network_does_not_wait(monkeypatch):
    def offline(n_retries, delay, **_):
        assert n_retries * delay < 0.1
        raise URLError("no route")

    monkeypatch.setattr(datasets, "fetch_openml", offline)
    with pytest.raises(InputError, match="Check the network"):
        read_openml(DatasetSpec(openml=61), "regression")
    assert socket.getdefaulttimeout() is None
