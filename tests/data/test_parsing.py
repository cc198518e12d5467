"""A long file is parsed in pieces. Wherever the cuts fall, the columns are those that pandas reads."""

import numpy as np
import pandas as pd
import pytest

from optbench.data.readers import parsing
from optbench.data.readers.delimited import read_table
from optbench.data.readers.file import File
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

ROWS = 9000


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(parsing, "_BLOCK_BYTES", 1)
    monkeypatch.setattr(parsing, "_BLOCKS_A_PIECE", 2)


def frame(word="red"):
    rng = np.random.default_rng(0)
    # Later rows are shorter, so the first pieces promise too few rows.
    size = np.where(np.arange(ROWS) < ROWS // 3, rng.normal(size=ROWS), rng.integers(9, size=ROWS) / 4)
    size[rng.random(ROWS) < 0.1] = np.nan
    return pd.DataFrame(
        {"size": size, "colour": rng.choice([word, "blue"], ROWS), "count": rng.integers(99, size=ROWS)}
    )


def columns_of(tmp_path, text):
    (path := tmp_path / "long.csv").write_bytes(text.encode())
    return read_table(File.at(path, "dataset.path"), DatasetSpec(path=path)).columns


def assert_same(columns, expected):
    np.testing.assert_array_equal(columns["size"], expected["size"])
    np.testing.assert_array_equal(columns["count"], expected["count"])
    assert [columns["colour"].levels[code] for code in columns["colour"].codes] == list(expected["colour"])


@pytest.mark.parametrize("gap", ["", "NA", "?"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("word", ["red", "dark,\nred"])
def test_pieces_join_up_and_gaps_keep_a_column_numeric(tmp_path, word, ending, gap):
    expected = frame(word)
    columns = columns_of(tmp_path, expected.to_csv(index=False, na_rep=gap, lineterminator=ending))
    assert_same(columns, expected)
    assert columns["size"].base is columns["count"].base is not None


@pytest.mark.parametrize("below", ["", ",,\n" * 3, "\n" * 40_000, ",Total,1234\n"], ids=len)
def test_what_follows_the_rows_is_left_out(tmp_path, below):
    assert_same(columns_of(tmp_path, frame().to_csv(index=False) + below), frame())


def test_an_empty_row_goes_but_a_row_of_missing_numbers_stays(tmp_path):
    columns = columns_of(tmp_path, "a,b\n" + "1.5,2\n" * ROWS + ",\nNA,NA\n3.5,4\n")
    np.testing.assert_array_equal(columns["b"], [2] * ROWS + [np.nan, 4])


def test_a_ragged_row_in_a_late_piece_is_named(tmp_path):
    with pytest.raises(InputError, match=f"line {ROWS + 2} has 2 cells"):
        columns_of(tmp_path, frame().to_csv(index=False) + "1.5,red\n1.5,red,3\n")
