import json
import subprocess
import sys

from optbench.optimizers import OPTIMIZERS


def test_json_has_formulas_and_defaults(command):
    listed = {each["name"]: each for each in json.loads(command("list", "optimizers", "--format", "json").stdout)}
    assert list(listed) == list(OPTIMIZERS)
    assert listed["momentum"]["defaults"] == {"lr": 0.001, "momentum": 0.9, "weight_decay": 0}
    assert listed["sgd"]["formula"] == "w ← w − lr·g"


def test_everything_is_listed_by_default(command):
    text = command("list").stdout
    for expected in ("adam", "beta2: 0.999", "max(0, 1 − fy)", "linear", "breast_cancer"):
        assert expected in text


def test_listing_loads_no_heavy_library():
    code = (
        "import sys; from optbench.cli.listing import list_names; list_names();"
        "assert not {'numba', 'pandas', 'matplotlib', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-X", "utf8", "-c", code], check=True, capture_output=True)
