from dataclasses import replace

import numpy as np
import pytest

from optbench.report.comparison import compare
from optbench.report.figures import experiment_charts
from optbench.report.pooling import pool


def charts(results, lang="en"):
    return {chart.name: chart for chart in experiment_charts(pool([results]), compare([results]), lang)}


def panels(results, name="loss_curves"):
    return charts(results)[name].sections[0].panels


def end_at(results, run, objective):
    curves = results.curves
    curves.loc[curves.index[curves["run"] == run][-1], "objective"] = objective


def test_gaps_have_a_geometric_mean_and_losses_a_plain_one(make_results):
    results = make_results({"sgd": [0.11, 0.14, "diverged"], "gd": ["diverged"], "adam": [500.0]}, optimum=0.1)
    gap, timed, objective, _ = panels(results)
    sgd = gap.series[0]
    assert sgd.label == "sgd (1 of 3 diverged)"
    assert (sgd.band.low[-1], sgd.y[-1], sgd.band.high[-1]) == pytest.approx((0.01, 0.02, 0.04), abs=2e-4)
    assert objective.series[0].y[-1] == pytest.approx(0.125, abs=2e-4)
    assert (sgd.x[-1], timed.series[0].x[-1]) == pytest.approx((20, 0.0123))
    assert [level.y for level in objective.levels] == [0.1]
    # The whole of a steady curve is in view, and runaways do not flatten it.
    assert gap.y.log and 0.005 < gap.y.limits[0] < 0.01 and 0.9 < gap.y.limits[1] < 2


@pytest.mark.parametrize(
    ("status", "words"), [("certified", "optimum"), ("unattained", "infimum"), ("best_seen", "best value seen")]
)
def test_the_axis_says_what_the_gap_is_to(make_results, status, words):
    results = make_results({"sgd": [0.1]}, status=status)
    assert panels(results)[0].y.label == panels(results, "sensitivity")[0].y.label == f"gap to the {words}"


def test_a_curve_at_the_optimum_rests_on_a_floor(make_results):
    results = make_results({"sgd": [0.1]}, optimum=0.1)
    assert not panels(results)[0].levels
    end_at(results, "run0", 0.1)
    gap = panels(results)[0]
    assert gap.y.limits[0] < gap.series[0].y[-1] == pytest.approx(gap.levels[0].y) == 0.9e-9


def test_the_run_that_defines_the_best_value_does_not_plunge(make_results):
    results = make_results({"sgd": [0.1]}, optimum=0.1, status="best_seen")
    end_at(results, "run0", 0.1)
    before, last = panels(results)[0].series[0].y[-2:]
    assert last == pytest.approx(before / 2)


def test_exact_stretches_no_axis(make_results):
    results = make_results({"sgd": [0.1], "exact": [0.0]})
    results.curves.loc[results.curves["run"] == "run1", ["passes", "seconds"]] *= 50
    for panel, alone in zip(panels(results)[:2], panels(make_results({"sgd": [0.1]})), strict=False):
        assert (panel.x, panel.y) == (alone.x, alone.y)
        assert panel.series[1].label.startswith("exact (1000 passes")


def test_a_seed_that_stops_early_between_passes_stays_where_it_stopped(make_results):
    results = make_results({"sgd": [0.1, 0.3]})
    curves = results.curves
    curves = curves[(curves["run"] != "run0") | (curves["epoch"] <= 3)].copy()
    curves["passes"] = curves["passes"] * np.where(curves["run"] == "run0", 0.7, 1)
    objective = panels(replace(results, curves=curves))[2].series[0]
    assert (objective.x[-1], objective.band.low[-1]) == pytest.approx((20, 0.1 + 0.9 / 4**3))


@pytest.mark.parametrize(("goal", "best"), [("objective", 0.02), ("validation", 0.12)])
def test_sensitivity_marks_the_chosen_and_the_diverged_rates(make_results, goal, best):
    (panel,) = panels(make_results({"sgd": [0.12]}, optimum=0.1, goal=goal), "sensitivity")
    (series,) = panel.series
    assert series.marked == (pytest.approx((0.0316, best)),)
    assert series.off_scale == (1.0,)
    assert (panel.y.label == "validation loss") == (goal == "validation")


def test_untuned_entries_have_no_sensitivity_chart(make_results):
    results = make_results({"sgd": [0.1]})
    assert list(charts(replace(results, trials=results.trials[:0]))) == ["loss_curves"]


def test_many_entries_are_split_over_the_same_axes(make_results):
    sections = charts(make_results({f"sgd-{i}": [0.01 * i] for i in range(1, 38)}), "zh")["loss_curves"].sections
    assert [len(section.panels[0].series) for section in sections] == [10, 9, 9, 9]
    assert len({section.panels[0].y for section in sections}) == 1


def test_the_profile_is_a_staircase(make_results):
    results = make_results({"sgd": [0.001], "gd": [0.5]}, problems=["a", "b"], datasets=["a", "b"])
    sgd, gd = panels(results, "performance_profile")[0].series
    assert (set(sgd.y), set(gd.y)) == ({1}, {0})
    assert sgd.x[0] == 1 < sgd.x[-1]
