import re

import numpy as np
import pytest

import optbench
from optbench.config.load import load_experiment
from optbench.errors import InputError
from optbench.examples import example_path, examples
from optbench.report.asked_charts import asked_charts
from optbench.report.course_panels import angles
from optbench.report.words import words_in
from optbench.results.read import read_results

CONFIG = {
    "dataset": "iris",
    "model": {"name": "linear_classifier", "l2": [0.01, 0.1]},
    "loss": "logistic",
    "optimizer": [{"name": "sgd", "lr": 0.1}, "lbfgs"],
    "training": {"epochs": 20},
    "seeds": 2,
}


@pytest.fixture
def charts(tmp_path):
    def charts(figures, *overrides, lang="en"):
        result = optbench.run(CONFIG | {"figures": figures}, *overrides, out=tmp_path, plots=False)
        return result, asked_charts(read_results(result.folder), words_in(lang))

    return charts


def test_angles():
    found = angles(np.array([[0, 0], [3, 0], [1, 1], [-2, 0], [1, 1e-12]]), np.array([5.0, 0]))
    np.testing.assert_allclose(found, [np.nan, 0, 45, 180, np.degrees(1e-12)])


def test_a_sweep_shows_the_mean_and_range_of_seeds(charts):
    result, [chart] = charts({"show": "objective", "against": "model.l2"})
    sgd = chart.sections[0].panels[0].series[0]
    runs = result.metrics.query("optimizer == 'sgd'").groupby("problem")["objective"]
    np.testing.assert_allclose([sgd.y, sgd.band.low, sgd.band.high], [runs.mean(), runs.min(), runs.max()])
    assert (chart.name, sgd.x.tolist()) == ("objective_by_l2", [0.01, 0.1])


def test_the_reference_is_each_problems_optimum(charts):
    _, [chart] = charts({"show": ["angle", "weights"]}, "training.epochs=100", lang="zh")
    assert [section.title for section in chart.sections] == ["iris, l2=0.01", "iris, l2=0.1"]
    for section in chart.sections:
        sgd, lbfgs = section.panels[0].series
        assert lbfgs.y[-1] < 1e-3 < sgd.y[-1]
        assert "(setosa)" in section.panels[1].y.label


def test_solvers_have_no_steps(charts):
    _, [chart] = charts({"show": "gap", "against": "steps"})
    [sgd] = chart.sections[0].panels[0].series
    assert sgd.x.tolist() == list(range(0, 61, 3))  # 90 rows, in batches of 32


def test_diverged_runs_are_named(charts):
    figures = [{"show": ["gap", "distance"]}, {"show": "test_error", "against": "model.l2"}]
    _, found = charts(figures, "optimizer=[{name: sgd, lr: 1e9}, lbfgs]")
    assert all("sgd (diverged)" in chart.texts() for chart in found)


def test_a_narrowed_sweep_runs_and_says_so(charts):
    result, [chart] = charts({"show": "gap", "against": "model.l2"}, "model.l2=1")
    assert not chart.sections
    assert any("gap_by_l2 is not drawn" in notice for notice in result.notices)


@pytest.mark.parametrize(
    ("figures", "overrides", "message"),
    [
        ({"show": "test_eror", "against": "model.l2"}, [], 'Did you mean "test_error"'),
        ({"show": "test_rmse", "against": "model.l2"}, [], 'cannot show "test_rmse"'),
        ({"show": "angle", "against": "model.l2"}, [], "Set against to passes"),
        ({"show": "gap", "against": "modl.l2"}, [], 'Did you mean "model.l2"'),
        ({"show": "gap", "against": "model.l2"}, ["model.l2=[auto, 1]"], "needs numbers"),
        ({"show": "gap", "lines": "metric"}, [], "needs a swept key"),
        ({"show": "angle", "reference": [1, 2]}, [], "has 12 weights"),
        ({"show": "angle", "reference": "best"}, [], "reference must be"),
        ({"show": "angle"}, ["loss=zero_one", "optimizer=direct_search"], "not convex"),
        ({"show": "weights"}, ["seeds=20000"], "the limit is"),
        ([{"show": "gap"}, {"show": "gap"}], [], "two figures"),
        ({"against": "steps"}, [], 'no "show"'),
        ("gap", [], "must be a mapping"),
    ],
)
def test_bad_figures(charts, figures, overrides, message):
    with pytest.raises(InputError, match=re.escape(message)):
        charts(figures, *overrides)


@pytest.mark.parametrize("name", ["implicit_bias", "wilson"])
def test_the_resolved_config_keeps_its_figures(name, tmp_path):
    first = load_experiment(example_path(name))
    (tmp_path / "again.yaml").write_text(first.resolved_yaml, encoding="utf-8")
    assert load_experiment(tmp_path / "again.yaml").figures == first.figures != ()


def test_every_example_opens_with_its_description():
    assert all(path.read_text(encoding="utf-8").startswith("# ") for path in examples().values())
