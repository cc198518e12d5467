import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import optbench

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(3, 2, (120, 3))
Y = X @ [1.0, -2.0, 0.5] + 4
FRAME = pd.DataFrame({"a": X[:, 0], 7: X[:, 1], "town": ["x", "<b>", None] * 40, "grade": pd.Categorical([1, 2] * 60)})
LABELS = pd.Series(np.where(Y > 2.5, "yes", "no"), name="answer")


def config(dataset, **keys):
    usual = {"model": "linear_classifier", "loss": "squared", "optimizer": "sgd", "seeds": 2, "training": {"epochs": 3}}
    return usual | {"dataset": dataset} | keys


def test_a_plane_is_recovered_without_a_word_or_a_file(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    features, target = X.copy(), Y.copy()
    dataset = {"X": features, "y": target, "split": "none"}
    result = optbench.run(config(dataset, model="linear_regressor", name="a&b"), "training.epochs=60")
    np.testing.assert_allclose(result.coefficients()["coefficient"], [1, -2, 0.5, 4], atol=1e-6)
    assert np.array_equal(features, X) and np.array_equal(target, Y)
    assert capfd.readouterr() == ("", "") and not list(tmp_path.iterdir())
    assert result.verdict in repr(result) and "a&amp;b" in result._repr_html_()


@pytest.mark.parametrize(
    "dataset",
    [
        (np.asfortranarray(X), LABELS),
        (X.tolist(), (Y > 2.5).tolist()),
        (sparse.coo_matrix(X * (X > 3)), Y > 2.5),
        {"X": sparse.csr_array(X), "y": Y > 2.5, "standardize": True, "split": "none"},
        (FRAME, LABELS),
        {"X": FRAME.assign(answer=LABELS, last=Y), "target": "answer"},
        [(X, LABELS), (X[:, :2], LABELS)],
    ],
)
def test_stored_arrays_give_the_same_numbers_again(dataset, tmp_path):
    before = repr(dataset), [each.sum() for each in getattr(dataset, "values", list)() if sparse.issparse(each)]
    first = optbench.run(config(dataset), out=tmp_path, plots=False)
    assert before == (
        repr(dataset),
        [each.sum() for each in getattr(dataset, "values", list)() if sparse.issparse(each)],
    )
    for out in (tmp_path, None):
        again = optbench.run(first.folder / "config.yaml", out=out, plots=False)
        pd.testing.assert_frame_equal(again.metrics.drop(columns="seconds"), first.metrics.drop(columns="seconds"))


def test_a_frame_keeps_its_names_and_categories():
    names = list(optbench.run(config((FRAME, LABELS))).coefficients().index)
    assert {"a", "7", "(intercept)"} <= set(names)
    assert any("<b>" in name for name in names) and "grade" not in names


@pytest.mark.parametrize(
    ("dataset", "said"),
    [
        (X, "cannot be a matrix"),
        ({"X": X}, "there is no y"),
        ((X, LABELS[:5]), "shape"),
        ((FRAME, LABELS[:5]), "120 rows and y has 5"),
        ((FRAME, LABELS[::-1]), "different indexes"),
        ((FRAME.assign(answer=LABELS), LABELS), "still holds the target"),
        ((FRAME.to_numpy(), LABELS), "make X a DataFrame"),
        ((X * np.inf, LABELS), r"X\[0, 0\] is inf"),
        ((sparse.csr_array(X * np.nan), LABELS), "missing values"),
        ({"X": X, "y": LABELS, "name": "mine"}, "label"),
    ],
)
def test_bad_arrays_are_explained(dataset, said):
    with pytest.raises(optbench.InputError, match=said):
        optbench.run(config(dataset))


def test_declaring_a_rule_loads_nothing_heavy():
    code = "import sys; from optbench import update_rule, loss; print({'numba', 'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_weights_given_as_an_array_are_not_taken_for_a_grid():
    dataset = {"X": np.eye(4), "y": np.arange(4.0), "weight": np.ones(4)}
    with pytest.raises(optbench.InputError, match="names a column"):
        optbench.run({"dataset": dataset, "model": "linear_regressor", "loss": "squared", "optimizer": "sgd"})
