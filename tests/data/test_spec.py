import subprocess
import sys

import pytest

from optbench.data.spec import DatasetSpec, plain_lists
from optbench.errors import InputError


def test_scalars_may_arrive_as_text():
    text = DatasetSpec(name="synthetic_regression", rows="1e3", features="5", standardize="false", split="none")
    typed = DatasetSpec(name="synthetic_regression", rows=1000, features=5, standardize=False, split=None)
    assert len({text, typed}) == 1


def test_features_are_names_for_a_file_and_a_count_for_a_generator():
    assert DatasetSpec(path="a.csv", features="2020").features == ("2020",)
    assert "features" in plain_lists("diabetes")
    assert "features" not in plain_lists("synthetic_regression")


@pytest.mark.parametrize(
    ("keys", "key", "words"),
    [
        ({}, "dataset", "either"),
        ({"name": "diabets"}, "dataset.name", 'Did you mean "diabetes"'),
        ({"name": "diabetes", "rows": 9}, "dataset.rows", "only to a generator"),
        ({"name": "diabetes", "target": "age"}, "dataset.target", "only to a file"),
        ({"name": "synthetic_regression", "label_noise": 0.1}, "dataset.label_noise", "does not apply"),
        ({"name": "synthetic_regression", "condition": 0.5}, "dataset.condition", "at least 1"),
        ({"path": "a", "split": {"validation": 0.5, "test": 0.5}}, "dataset.split", "no rows"),
        ({"path": "a", "drop": ["x"], "features": ["y"]}, "dataset.drop", "not both"),
    ],
)
def test_keys_that_do_not_fit_together(keys, key, words):
    with pytest.raises(InputError, match=words) as caught:
        DatasetSpec(**keys)
    assert caught.value.key == key


def test_heavy_libraries_load_only_when_needed():
    script = """
import sys
from optbench.data.spec import DatasetSpec
assert "numpy" not in sys.modules
from optbench.data.load import load_dataset
load_dataset(DatasetSpec(name="breast_cancer"), "classification", True)
assert not {"pandas", "scipy", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
