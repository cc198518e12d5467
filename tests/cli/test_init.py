import csv
import json
from pathlib import Path

import numpy as np
import pytest
import yaml

from optbench.examples import example_path
from optbench.starter.markers import find_markers

RNG = np.random.default_rng(0)
X = RNG.normal(10, 2, 120).round(2)
Y = RNG.normal(50, 9, 120).round(1)


def write(name="data.csv", **columns):
    with Path(name).open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return name


@pytest.fixture
def init(cli):
    def call(*arguments):
        call.last = cli("init", *arguments)
        assert call.last.status == 0, call.last.err
        call.text = Path("config.yaml").read_text(encoding="utf-8")
        return yaml.safe_load(call.text)

    return call


def test_with_no_file_it_writes_the_quickstart_and_never_overwrites(cli, init):
    init()
    first, _, rest = init.text.partition("\n")
    assert rest == example_path("quickstart").read_text(encoding="utf-8")
    assert "properties" in json.loads(Path(first.partition("$schema=")[2]).read_text(encoding="utf-8"))
    assert cli("init", write(x=X, y=Y)).status == 2
    assert Path("config.yaml").read_text(encoding="utf-8") == init.text


def test_a_schema_file_that_exists_is_kept(init):
    Path("optbench.schema.json").write_text("mine")
    init()
    assert Path("optbench.schema.json").read_text() == "mine"


@pytest.mark.parametrize("rows", [4, 17, 120])
def test_the_config_runs(cli, init, rows):
    config = init(write(Bought=(["no", "yes"] * 60)[:rows], x=X[:rows]), "--target", "bought")
    assert (config["dataset"]["target"], config["loss"]) == ("Bought", "logistic")
    finished = cli("run", "config.yaml", "training.epochs=2", "optimizer=[sgd, momentum]", "seeds=2", "--no-plots")
    assert finished.status == 0, finished.err


@pytest.mark.parametrize(
    ("name", "values", "loss"),
    [
        ("y", Y, "squared"),
        ("y", [1, 2] * 60, "logistic"),
        ("y", [0, 1, 2] * 40, "softmax"),
        ("y", ["a", "b", "c"] * 40, "softmax"),
        ("y", [3, 4, 5, 6] * 30, "squared"),
        ("rating", [1, 2, 3, 4, 5] * 24, "squared"),
        ("y", [0, 1, -999] * 40, "logistic"),
    ],
)
def test_the_loss_fits_the_target(init, name, values, loss):
    assert init(write(x=X, **{name: values}))["loss"] == loss


@pytest.mark.parametrize("name", ["no", "1e3", "a: b #c", "[x], y", "a\nseeds: 9", "a\u2028b", "好瓜", "'*", "null"])
def test_any_name_stays_a_name(init, name):
    config = init(write(" a: #b.csv", **{f"copy {name}": 2 * Y, "x": X, name: Y}))
    assert config["dataset"].keys() == {"path", "target"}
    assert config["dataset"]["path"] == " a: #b.csv"
    assert config["dataset"]["target"].split() == name.split()
    assert config["seeds"] == 5


def test_it_lists_features_and_points_out_a_leak(init):
    init(write(id=range(120), x=X, twin=2 * Y + X / 9, y=Y))
    assert "# Features (2): x, twin" in init.text
    assert "# Left out: id (" in init.text
    assert "`drop: [twin]`" in init.last.err


def test_a_marker_is_written_and_joins_the_users_own(init):
    config = init(write(x=[-999, "gone", *X[2:]], y=Y), "dataset.missing=[gone]")
    assert config["dataset"]["missing"] == ["gone", -999]


def test_ordinary_values_are_not_markers():
    assert not find_markers({"balance": np.array([-200, -200, -150, 0, 300.0]), "price": np.array([499, 799, 999.0])})
    (doubtful,) = find_markers({"a": np.array([-999, 1, 2.0]), "b": np.array([-1200, -999, 40.0])})
    assert not doubtful.is_sure


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({"note": [f"some words {index} here" for index in range(120)]}, "--target"),
        ({"same": [1] * 120}, "--target"),
        ({"row": range(120)}, "--target"),
        ({"day": ["2020-01-02", "2020-01-03"] * 60}, "--target"),
        ({"y": [3, 4, 5] * 39 + [3, 4, "5x"]}, '"5x"'),
    ],
)
def test_an_unusable_last_column_writes_nothing(cli, last, message):
    finished = cli("init", write(x=X, z=Y, **last))
    assert finished.status == 2
    assert message in finished.err
    assert not Path("config.yaml").exists()


def test_reading_keys_are_used_and_kept(init):
    Path("data.csv").write_text("x;y\n" + "".join(f"1,{100 + 7 * row};{row**2}\n" for row in range(12)))
    config = init("data.csv", "dataset.decimal=,", "dataset.split.test=0.1")
    assert config["dataset"] == {"path": "data.csv", "decimal": ",", "split": {"test": 0.1}, "target": "y"}


@pytest.mark.parametrize(
    ("name", "target", "loss", "features"),
    [
        ("everyday/winequality-red.csv", None, "squared", 11),
        ("everyday/AirQualityUCI.csv", "c6h6(gt)", "squared", 12),
        ("everyday/autompg.arff", None, "squared", 7),
        ("everyday/ENB2012_data.xlsx", "Y1", "squared", 9),
        ("everyday/iris.parquet", None, "softmax", 4),
        ("everyday/西瓜数据集3.0.csv", None, "logistic", 8),
        ("everyday/bank-additional.csv", None, "logistic", 20),
        ("libsvm/news20-multiclass.gz", None, "softmax", 61992),
    ],
)
def test_real_files(init, shared_data, name, target, loss, features):
    config = init(shared_data / name, *(["--target", target] if target else []))
    assert config["loss"] == loss
    assert f"# Features ({features:,}):" in init.text
    assert config["dataset"].get("missing") == ([-200] if "Air" in name else None)


def test_it_points_out_numbers_that_are_named_like_codes(init):
    init(write(x=X, zip=[1067, 80331] * 60, y=Y))
    assert "`categorical: [zip]`" in init.last.err.replace("\n", "")


def test_it_points_out_numbers_that_are_named_like_dates(init):
    init(write(updates=X, order_date=[45306, 45310] * 60, y=Y))
    assert "`drop: [order_date]`" in init.last.err.replace("\n", "")
