from dataclasses import replace

import pytest

from optbench.errors import InputError
from optbench.report.comparison import compare


def ranks(comparison):
    return [(each.entry.label, each.rank) for each in comparison.rankings[0].standings]


def test_rank_follows_the_goal_or_the_metric(make_results):
    entries = {"sgd": [0.3, 0.301], "adam": [0.1, 0.101], "gd": [0.3, 0.301]}
    reverse = [("sgd", 1), ("gd", 1), ("adam", 3)]
    assert ranks(compare([make_results(entries)])) == [("adam", 1), ("sgd", 2), ("gd", 2)]
    assert ranks(compare([make_results(entries, goal="validation")])) == reverse
    assert ranks(compare([make_results(entries)], "validation_auc")) == reverse


def test_lost_seeds_rank_below_stable_entries(make_results):
    entries = {"gd": ["diverged"] * 3, "sgd": [0.01, "diverged", "diverged"], "adam": [0.5] * 3}
    comparison = compare([make_results(entries | {"newton": ["unsupported"] * 3})])
    assert ranks(comparison) == [("adam", 1), ("sgd", 2), ("gd", None), ("newton", None)]
    assert list(comparison.frame["note"][1:3]) == [
        "2 of 3 diverged. Lower the rate",
        "diverged. Lower the rate",
    ]


def test_a_run_that_ends_above_its_start_never_wins(make_results):
    assert ranks(compare([make_results({"sgd": [0.1, 1.1], "gd": [0.9, 0.9]})])) == [("gd", 1), ("sgd", 2)]
    alone = compare([make_results({"sgd": [1.5]})])
    assert alone.rankings[0].winner is None
    assert "No winner" in alone.verdict


def test_folders_join_by_content_not_by_name(make_results):
    first = make_results({"sgd": [0.2, 0.2]}, name="a")
    same = make_results({"sgd": [0.1, 0.1]}, name="b", problems=["renamed"], epochs=5)
    other = make_results({"sgd": [0.01]}, name="c", digest="other")
    comparison = compare([first, same, other])
    assert [each.title for each in comparison.rankings] == ["heart (a)", "heart (c)"]
    assert ranks(comparison) == [("sgd (b)", 1), ("sgd (a)", 2)]
    assert comparison.rankings[0].remarks == ["Budgets differ: 20 epochs in a, 5 epochs in b."]


def test_problems_of_one_experiment_stay_apart(make_results):
    results = make_results({"sgd": [0.2]}, problems=["batch 1", "batch 8"])
    results = replace(results, problems=[replace(each, digest="same") for each in results.problems])
    assert len(compare([results]).rankings) == 2


@pytest.mark.parametrize(
    ("metric", "advice"),
    [("auc", '"validation_auc"'), ("test_rmse", "have no test_rmse"), ("seconds", "Choose from objective")],
)
def test_a_bad_metric_names_the_good_ones(make_results, metric, advice):
    with pytest.raises(InputError, match=advice):
        compare([make_results({"sgd": [0.2]})], metric)
