"""Delimited text as people save it."""

import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from optbench.data.readers import read_files
from optbench.data.readers.file import File
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

CLEAN = "x,city,y\n1.5,Zürich,no\n2000,None,yes\n-3,Zürich,no\n"
SEMICOLONS = CLEAN.replace(",", ";")
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(*contents, task="classification", like=None, **keys):
        files = [
            File(tmp_path / f"{index}.csv", key) for index, key in enumerate(["dataset.path", "dataset.test_path"])
        ]
        for file, content in zip(files, contents, strict=False):
            file.path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_files(files[: len(contents)], DatasetSpec(path=files[0].path, **keys), task, like)[-1]

    return read


def cells(column):
    return [column.levels[code] for code in column.codes]


def short(value):
    return ascii(value)[:30]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        gzip.compress(CLEAN.encode(), mtime=0),  # a time would make the test's id differ between workers
        *(module.compress(CLEAN.encode()) for module in (bz2, lzma)),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n  \n", ",\n", "\n,,\n")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ", "   ", ",,", "，")),
        *(
            title + CLEAN
            for title in ("Sales\n", "Sales,,\n,,\n", "# a\n# b, c\n", "sep=,\n", "From:,lab,\n", "# a\n# b\n", "# ")
        ),
        *(CLEAN + foot for foot in ("Total,,\n", "Source: lab\n", "(3 rows)\n")),
        *(CLEAN.replace("2000", number) for number in ('"2,000.0"', "2e3", "２０００", "$2000", "2 000", "2'000")),
        *(CLEAN.replace("-3", number) for number in ("(3)", "−3", "3-")),
        SEMICOLONS.replace("1.5", "1,5"),
        SEMICOLONS.replace("1.5", "1,5").replace("2000", "2.000"),
        SEMICOLONS.replace("\n", ";;,,\n").replace("1.5", "1,5"),
        CLEAN.replace(",", "  ").replace("1.5", "1,5"),
        CLEAN.replace(",Zürich,", ', "Zürich" ,'),
        CLEAN.replace("-3,Zürich,no", "-3, ZU\u0308RICH\u00a0,No "),
        f"{HEADER}\n(kg),,\n{BODY}",
        f"{HEADER}\n" + BODY.replace("\n", ",\n"),
        "," + CLEAN.replace("\n", "\n,"),
        'x city y\n"1" 1.5 Zürich no\n"2" 2000 None yes\n"3" -3 Zürich no\n',
    ],
    ids=short,
)
def test_every_way_of_saving_gives_the_clean_rows(read, content):
    rows = read(content, target="Y")
    assert rows.columns == ("x", "city")
    assert_array_equal(rows.numbers, [[1.5], [2000], [-3]])
    assert (cells(rows.text["city"]), cells(rows.target)) == (["Zürich", "None", "Zürich"], ["no", "yes", "no"])


def test_chinese_and_a_late_accent(read):
    assert read("色泽,好瓜\n青绿,是\n乌黑,否\n青绿,是\n".encode("gbk")).columns == ("色泽",)
    assert read(("x,y\n" + "1,a\n" * 60_000 + "2,café\n").encode("cp1252")).target.levels == ("a", "café")


def test_keys_override_every_guess(read):
    text = "a;b;c\n1;2;3\n1,234:ł:a\n2,500:-9:b\n".encode("cp1250")
    rows = read(text, sep=":", skip_rows=2, header=False, encoding="cp1250", decimal=",", missing=[-9])
    assert (rows.numbers.ravel().tolist(), cells(rows.text["col2"])) == ([1.234, 2.5], ["ł", ""])
    assert read('x,y\n"1,234",a\n5,b\n', thousands=",").numbers[0, 0] == 1234


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("a;b;y\n1.234;0,5;p\n2.500;1,5;q\n", 1234),
        ("a;b;y\n1.234;0.5;p\n2.500;1.5;q\n", 1.234),
        ("a;b;y\n1,234;1.000,5;p\n2,500;1;q\n", 1.234),
        ('a,b,y\n"1,234",0.5,p\n"2,500",1,q\n', 1234),
        ("a,y\n1.234,p\n2.500,q\n", 1.234),
        ('a,y\n"51,745.30",p\n"1,200.00",q\n', 51745.3),
        ("a;y\n1.234;p\n" + "1;q\n" * 300 + "0,5;q\n", 1234),
        ("a,y\n12 kg,p\n3.5 kg,q\n", 12),
        ("a,y\n0.4,p\n" + "1,q\n" * 50_000, 0.4),
    ],
    ids=short,
)
def test_the_whole_file_settles_the_decimal_mark(read, text, first):
    assert read(text).numbers[0, 0] == first


@pytest.mark.parametrize("marker", ["", "NA", "?", "#N/A", "n/a", "-", "None", "#DIV/0!", "-200", "-200,0"])
def test_missing_numbers(read, marker):
    assert_array_equal(read(f"x;y\n{marker};a\n1,5;b\n", missing=[-200]).numbers, [[np.nan], [1.5]])


def test_missing_text_and_targets_stay_as_rows(read):
    rows = read("k,y\nNA,a\nnone,?\n-,b\n")
    assert (cells(rows.text["k"]), cells(rows.target)) == (["", "none", "-"], ["a", "", "b"])
    assert rows.locate(1) == "0.csv, line 3"


def test_first_and_last_rows_of_data_are_kept(read):
    assert len(read("1,,,,0\n1,2,3,4,1\n5,6,7,8,0\n1,2,3,4,1\n")) == 4
    assert len(read("k,x,y\ntotal,1,0\npart,2,1\ntotal,3,1\n")) == 3


def test_what_is_no_feature_is_left_out_unless_listed(read):
    text = ",user_id,day,note,step,none,y\n"
    text += "".join(f"{i},{7 * i},2024-01-{i + 1:02},note {i} a,{i + 1},,{i % 2}\n" for i in range(30))
    rows = read(text)
    assert rows.columns == ("step",)
    assert rows.left_out == {
        "col1": "a row number",
        "user_id": "a row number",
        "day": "a date or time",
        "note": "free text",
        "none": "empty",
    }
    listed = read(text, features=["USER_ID", "day", "note"])
    assert (listed.numbers[1].tolist(), list(listed.text)) == ([7, 19724], ["note"])


def test_bins_are_categories(read):
    assert cells(read("n,y\n0,a\n1,b\n3+,a\n").text["n"]) == ["0", "1", "3+"]


@pytest.mark.parametrize(
    "day",
    ["2024-01-15", "15/01/2024", "1/15/24", "15.01.2024", "15 Jan 2024", '"January 15, 2024"', "2024年1月15日"],
)
@pytest.mark.parametrize(("time", "part"), [("", 0), (" 6:00 PM", 0.75), ("T07:30:00+01:30", 0.25)])
def test_dates_order_the_rows(read, day, time, part):
    cell = '"' + day.strip('"') + time + '"'
    rows = read(f"Day,x,y\n{cell},1,a\n,2,b\n", split={"time": "day"})
    assert rows.columns == ("x",)
    assert_array_equal(rows.extras["day"], [np.datetime64("2024-01-15").astype(int) + part, np.nan])


@pytest.mark.parametrize(
    ("cell", "day"),
    [
        ("Mar-24", "2024-03-01"),
        ("03/2024", "2024-03-01"),
        ("15/Mar/2024", "2024-03-15"),
        ("15. März 2024", "2024-03-15"),
        ("15-Okt-24", "2024-10-15"),
        ("15 juin 2024", "2024-06-15"),
        ("15 juil. 2024", "2024-07-15"),
        ("15 de diciembre de 2024", "2024-12-15"),
    ],
)
def test_months_and_their_names_in_other_languages_are_dates(read, cell, day):
    rows = read(f"Day,x,y\n{cell},1,a\n{cell},2,b\n", features=["day", "x"])
    assert_array_equal(rows.numbers[:, 0], [np.datetime64(day).astype(int)] * 2)


@pytest.mark.parametrize("cell", ["Marketing-12", "SET-01", "Genesis 2019", "1-2000"])
def test_codes_that_resemble_months_stay_categories(read, cell):
    assert set(read(f"kind,x,y\n{cell},1,a\n{cell},2,b\n").text) == {"kind"}


@pytest.mark.parametrize(
    "new",
    [
        "CODE,X\n01,1.5\n",
        "y;x;code;other\na;1,5;01;z\n",
        "9,a,1.5,01\n",
        "9,1.5,01\n",
        "Title\nid,y,x,code\n9,,1.5,01\n",
    ],
)
def test_one_new_row_is_read_like_the_training_file(read, new):
    schema = read("Title\nid,y,x,code\n1,a,1,01\n2,b,2,k\n3,a,2,m\n", target="y", skip_rows=1).schema
    rows = read(new, like=schema, skip_rows=1)
    assert (rows.columns, rows.numbers.tolist(), cells(rows.text["code"])) == (("x", "code"), [[1.5]], ["01"])


def test_new_rows_of_one_column(read):
    schema = read("city,y\nNew York,a\nRome,b\n").schema
    assert cells(read("City\nNew York\n", like=schema).text["city"]) == ["New York"]


def test_a_test_file_takes_the_training_spellings(read):
    rows = read(CLEAN, "Y,City,x\nYES,zürich,1\n")
    assert (cells(rows.target), cells(rows.text["city"])) == (["yes"], ["Zürich"])


@pytest.mark.parametrize(
    ("text", "keys", "key", "words"),
    [
        ("", {}, "path", "is empty"),
        ("x,y\n", {}, "path", "no rows"),
        (bytes(range(256)) * 9, {}, "path", "not look like text"),
        ("x;y\n1;a\n\n12,5x;b\n3;a\n", {}, "path", 'line 4, column "x": "12,5x"'),
        ("x,y\nabout 5,a\n1,b\n3,a\n", {}, "path", 'line 2, column "x": "about 5"'),
        ("12x,2,0\n1,2,1\n3,4,0\n", {}, "header", "cannot tell"),
        ('x,y\n5,a\n"1,234",b\n', {}, "decimal", 'line 3, column "x": "1,234" is 1234 with .* 1.234 with'),
        ("x;y\n5;a\n1.234;b\n", {}, "decimal", '"1.234"'),
        ("x;y\n1.5;a\n2,5;b\n", {}, "path", 'line 3, column "x": "2,5"'),
        ("x,y\n5%,a\n0.05,b\n", {}, "path", '"0.05" is not in "%"'),
        ("x,y\n1,a\n-Inf,b\n", {}, "path", "line 3.*not finite"),
        ("x,y\n" + "1,a\n" * 300 + "2,b,3\n", {}, "path", "line 302 has 3 cells"),
        ("x,y\n" + "1,a\n" * 300 + "2\n", {}, "path", "line 302 has 1 cell,"),
        ("x,y\n1,5,a\n2,5,b\n4,5,a\n", {}, "path", "line 2 has 3 cells"),
        ('x,y\n1,a\n2,"b\n3,a\n4,b\n', {}, "path", "line 3.*quote is left open"),
        (CLEAN, {"task": "regression"}, "path", 'line 2, column "y": "no".*linear_classifier'),
        ("d,y\n01/02/2024,a\n03/04/2024,b\n", {"features": ["d"]}, "path", 'line 2.*"01/02/2024" may have the day'),
        (CLEAN, {"encoding": "utf-9"}, "encoding", "unknown encoding"),
        (CLEAN, {"encoding": "ascii"}, "path", "not ascii text"),
        (CLEAN, {"sep": "::"}, "sep", "one character"),
    ],
    ids=short,
)
def test_faults_name_their_place(read, text, keys, key, words):
    with pytest.raises(InputError, match=words) as caught:
        read(text, **keys)
    assert caught.value.key == f"dataset.{key}"


@pytest.mark.parametrize("seed", range(40))
def test_random_tables_come_back_exactly(read, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((30, rng.integers(1, 5))) * 10.0 ** rng.integers(-3, 7)
    X[1:][rng.random(X[1:].shape) < 0.2] = np.nan
    labels = rng.choice(["a, b", 'c "d"', "e;f"], len(X)).tolist()
    swap = str.maketrans(".,", ",." if rng.random() < 0.5 else ".,")
    style = rng.choice(["", ","])
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=rng.choice(list(",;\t|")), quoting=int(rng.integers(2)))
    if rng.random() < 0.5:
        writer.writerow([*(f"x{index}" for index in range(X.shape[1])), "y"])
    for row, label in zip(X.tolist(), labels, strict=True):
        writer.writerow([*(format(value, style).translate(swap) for value in row), label])
    rows = read(stream.getvalue())
    assert_array_equal(rows.numbers, X)
    assert cells(rows.target) == labels


@pytest.mark.parametrize(
    ("name", "keys", "shape", "left_out"),
    [
        ("everyday/Advertising.csv", {}, (200, 3, 0), ["col1"]),
        ("everyday/AirQualityUCI.csv", {}, (9357, 12, 0), ["Date", "Time"]),
        ("everyday/adult.data", {}, (32561, 6, 8), []),
        ("everyday/adult.test", {}, (16281, 6, 8), []),
        ("everyday/auto-mpg.data", {"target": "col1"}, (398, 7, 0), ["col9"]),
        ("everyday/bank-additional.csv", {}, (4119, 10, 10), []),
        ("everyday/penguins.csv", {"target": "sex"}, (344, 5, 2), []),
        ("everyday/watermelon3_utf8.csv", {}, (17, 2, 6), ["编号"]),
        ("everyday/watermelon3_utf8_bom.csv", {}, (17, 2, 6), ["编号"]),
        ("everyday/西瓜数据集3.0.csv", {}, (17, 2, 6), ["编号"]),
        ("everyday/winequality-red.csv", {}, (1599, 11, 0), []),
        ("published/Filip.dat", {"skip_rows": 60}, (82, 1, 0), []),
        ("published/Longley.dat", {"skip_rows": 60, "target": "col1"}, (16, 6, 0), []),
        ("published/SAheart.data", {}, (462, 8, 1), ["row.names"]),
        ("published/engel.csv", {}, (235, 1, 0), []),
        ("published/longley_statsmodels.csv", {"target": "TOTEMP"}, (16, 6, 0), ["Obs"]),
        ("published/prostate.data", {"split": {"column": "train"}}, (97, 8, 0), ["row_names"]),
        ("published/spambase.data", {}, (4601, 57, 0), []),
        ("published/stackloss.csv", {}, (21, 3, 0), []),
    ],
    ids=short,
)
def test_real_files(read, shared_data, name, keys, shape, left_out):
    rows = read((shared_data / name).read_bytes(), **keys)
    assert ((*rows.numbers.shape, len(rows.text)), list(rows.left_out)) == (shape, left_out)


def test_air_quality_without_its_marker(read, shared_data):
    content = (shared_data / "everyday/AirQualityUCI.csv").read_bytes()
    rows = read(content, task="regression", target="C6H6(GT)", missing=[-200])
    assert np.nanmean(rows.target) == pytest.approx(10.08, abs=0.005)
    assert np.nanmin(rows.numbers) > -200


@pytest.mark.parametrize("column", [("$ 1,200.00", " $ -   ", "$ (300.00)"), ("1.200,00 €", " -   € ", "-300,00 €")])
def test_the_accounting_format(read, column):
    assert read("x;y\n{};a\n{};b\n{};a\n".format(*column)).numbers[:, 0].tolist() == [1200, 0, -300]


def test_a_detection_limit_does_not_turn_measurements_into_bins(read):
    with pytest.raises(InputError, match=r'"<0\.5" is not a number'):
        read("x,y\n1.2,a\n<0.5,b\n3.1,a\n2.2,b\n")


@pytest.mark.parametrize(
    ("foot", "kept"),
    [("Average,5,6\n", 0), ("Total,50,60\nMean,5,6\n", 0), ("Total general,5,6\n", 0), ("Average,5,6\n" * 3, 3)],
)
def test_rows_that_sum_up_are_skipped_but_a_sorted_category_is_not(read, foot, kept):
    assert len(read("grade,x,y\n" + "Good,1,2\nPoor,3,4\n" * 150 + foot)) == 300 + kept


@pytest.mark.parametrize(
    ("cell", "named"),
    [("10²", "10²"), ("52¹", "52¹"), ("1.2 million", "900"), ("$1.2 M", "900"), ("1.2 万", "900")],
)
def test_a_power_or_a_word_of_scale_is_not_dropped(load_text, cell, named):
    with pytest.raises(InputError, match=f'column "x": "{named}" is not'):
        load_text(f"x,y\n900,a\n2.5,b\n{cell},a\n")


def test_an_area_is_a_number(load_text):
    assert_array_equal(load_text("x,y\n85 m²,a\n62.5m²,b\n").train.X[:, 0], [85, 62.5])


@pytest.mark.parametrize("label", ["", "Totale"])
@pytest.mark.parametrize("spell", [str, '"${:,}.00"'.format], ids=["plain", "currency"])
def test_a_row_of_sums_needs_no_known_label(load_text, spell, label):
    text = "id,shop,x,y\n" + "".join(f"{row},{'ab'[row % 2]},{row},{spell(100 * row)}\n" for row in range(12))
    text += f",{label},66,{spell(6600)}\n"
    dataset = load_text(text, test=text, task="regression")
    for part in (dataset.train, dataset.test):
        assert_array_equal(part.X[:, :2], [[row % 2, row] for row in range(12)])
        assert_array_equal(part.y, range(0, 1200, 100))
    assert any("line 14: its target is the sum" in line for line in dataset.summary)


@pytest.mark.parametrize("targets", [[2**power for power in range(20)], [1] * 20 + [500], [0] * 20, [-1, 1] * 9 + [0]])
def test_a_last_row_that_is_no_total_stays(load_text, targets):
    text = "x,y\n" + "".join(f"{row},{target}\n" for row, target in enumerate(targets))
    assert_array_equal(load_text(text, task="regression").train.y, targets)


@pytest.mark.parametrize("rows", ["red,no\nblue,yes\n", "1.5,no\n2.5,yes\n"], ids=["words", "numbers"])
def test_a_repeated_header_is_named(load_text, rows):
    with pytest.raises(InputError, match="line 302 repeats the header"):
        load_text(("x,y\n" + rows * 150) * 2)
