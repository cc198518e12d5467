"""What the training file settled also settles a test file and new rows."""

import pytest
from numpy.testing import assert_array_equal

from optbench.data.categories import Categories
from optbench.data.preparation import Preparation
from optbench.data.readers import read_files
from optbench.data.readers.file import File
from optbench.data.rows import Schema
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

NAN = float("nan")


@pytest.fixture
def new_numbers(load_text, tmp_path):
    """The first feature of new rows, read by a schema that has been stored and read back."""

    def read(train, new, **keys):
        schema = Preparation.from_json(load_text(train, **keys).preparation.to_json()).schema
        path = tmp_path / "new.csv"
        path.write_text(new)
        (rows,) = read_files([File(path, "dataset.path")], DatasetSpec(path=path), "classification", schema)
        return rows.numbers[:, 0]

    return read


@pytest.mark.parametrize(
    ("trained", "keys", "cell", "value"),
    [
        (("1.234,5", "7"), {}, "1.234", 1234),
        (("1.234.567", "7"), {}, "1.234", 1234),
        (("1,5", "7"), {}, "1,234", 1.234),
        (("1,234.5", "7"), {}, "1,234", 1234),
        (("1.5", "7"), {}, "1.234", 1.234),
        (("1.234", "7"), {"thousands": "."}, "2.500", 2500),
        (("1,234", "7"), {"decimal": ","}, "2,500", 2.5),
        (("1_234", "7"), {"thousands": "_"}, "2_500", 2500),
        (("1,5", "7"), {}, "2.5", 2.5),
        (("31/01/1970", "01/01/1970"), {"features": ["x"]}, "01/02/1970", 31),
        (("01/31/1970", "01/01/1970"), {"features": ["x"]}, "01/02/1970", 1),
        (("01/31/1970", "01/01/1970"), {"features": ["x"]}, "13/01/1970", 12),
    ],
)
def test_training_settles_a_cell_that_reads_two_ways(load_text, new_numbers, trained, keys, cell, value):
    train = "x;y\n{};a\n{};b\n".format(*trained)
    assert new_numbers(train, f"x\n{cell}\n", **keys) == [value]
    assert new_numbers(train, f"other;x\nu;{cell}\n", **keys) == [value]
    assert load_text(train, test=f"x;y\n{cell};a\n", **keys).test.X[0, 0] == value


def test_the_new_files_other_columns_come_before_training(new_numbers):
    assert new_numbers("x;z;y\n1,5;1;a\n2;2;b\n", "x,z\n1.234,0.5\n") == [1.234]


@pytest.mark.parametrize(
    ("new", "values"),
    [
        ("x\n1\n\n3\n\n", [1, NAN, 3]),
        ('x\r\n\r\n1\r\n""\r\n3\r\n', [NAN, 1, NAN, 3]),
        ("1\n\n3\n", [1, NAN, 3]),
        ("x\n-\n3\n", [NAN, 3]),
        ("x,z\n1,1\n\n3,1\n", [1, 3]),
    ],
)
def test_an_empty_line_of_one_column_is_a_missing_cell(new_numbers, new, values):
    assert_array_equal(new_numbers("x,y\n1,a\n2,b\n", new), values)


@pytest.mark.parametrize("units", ["-,-,-", "---,--,---", "-,,-"])
def test_a_row_of_dashes_under_the_header_is_no_data(load_text, units):
    data = load_text(f"x,z,y\n{units}\n1,2,a\n3,4,b\n")
    assert (data.classes, data.train.X.tolist()) == (("a", "b"), [[1, 2], [3, 4]])


def test_spellings_of_another_width_are_one_name_category_and_label(load_text):
    train = "x,价格(元),y\nABC,1,no\nＡＢＣ,2,ｎｏ\nABC,3,no\nガス,4,yes\nｶﾞｽ,5,yes\nガス,6,yes\n"
    dataset = load_text(train, test="x,价格（元）,y\nａｂｃ,7,ＮＯ\nｶﾞｽ,8,yes\n")
    assert dataset.classes == ("no", "yes")
    assert_array_equal(dataset.train.X[:, 0], [0, 0, 0, 1, 1, 1])
    assert_array_equal(dataset.test.X[:, :2], [[0, 7], [1, 8]])


def test_a_model_that_knows_both_widths_keeps_them_apart(tmp_path):
    (path := tmp_path / "new.csv").write_text("x\nABC\nＡＢＣ\nabc\nａｂｃ\nNA\n", encoding="utf-8")
    like = Schema(("x",), ("x",), target="y", names=("x", "y"))
    (rows,) = read_files([File(path, "dataset.path")], DatasetSpec(path=path), "classification", like)
    assert_array_equal(Categories(["", "ABC", "ＡＢＣ"], 1).positions(rows.text["x"]), [1, 2, 1, 2, 0])


@pytest.mark.parametrize(("trained", "cell"), [("0.05", "5%"), ("5%", "0.05"), ("5 kg", "5 lb"), ("$5", "€5")])
def test_another_unit_than_in_training_is_refused(load_text, new_numbers, trained, cell):
    with pytest.raises(InputError, match='line 3, column "x": numbers are written'):
        new_numbers(f"x,y\n{trained},a\n0,b\n", f"x\n0\n{cell}\n")
    with pytest.raises(InputError, match='line 2, column "y": numbers are written'):
        load_text(f"x,y\n1,{trained}\n2,0\n", test=f"x,y\n1,{cell}\n", task="regression")


@pytest.mark.parametrize(
    ("trained", "cell", "value"), [("5%", "7 %", 7), ("5%", "0", 0), ("$5", "7", 7), ("5", "7 kg", 7)]
)
def test_a_unit_that_sets_no_scale_may_come_and_go(new_numbers, trained, cell, value):
    assert new_numbers(f"x,y\n{trained},a\n0,b\n", f"x,y\n{cell},a\n") == [value]
