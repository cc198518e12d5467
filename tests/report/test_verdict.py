from dataclasses import replace

import numpy as np
import pytest

from optbench.report.brief import terminal_displays
from optbench.report.comparison import compare
from optbench.report.display import displays
from optbench.report.figures import experiment_charts
from optbench.report.formats import FORMATS
from optbench.report.pooling import pool

TWO = {"problems": ["a", "b"]}


def annotate(results, **notes):
    results.metrics["note"] = results.metrics["optimizer"].map(notes).fillna("")
    return results


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({"sgd": [0.1], "gd": [0.5]}, "one seed cannot show"),
        ({"sgd": [0.1, 0.3], "gd": [0.3, 0.2]}, "gd cannot be told apart"),
        ({"newton": [0.1, 0.1], "gd": [0.2, 0.2]}, "newton wins"),
        ({"newton": [1e-16] * 2, "lbfgs": [1e-11] * 2}, "newton and lbfgs reached the optimum, and tie"),
        ({"newton": [0.0], "lbfgs": [1e-11], "gd": [0.2]}, "and tie; one seed cannot show"),
        ({"exact": [0.0] * 2, "gd": [0.2] * 2}, "exact ignores the budget"),
        ({"gd": [0.2] * 2, "saga": ["unsupported"] * 2}, "gd is the only entry that ran"),
        ({"saga": ["unsupported"] * 2}, "no entry supports"),
    ],
)
def test_the_verdict_claims_what_the_runs_show(make_results, entries, expected):
    comparison = compare([make_results(entries)])
    assert expected in comparison.verdict
    assert displays(comparison, wide=False) and all(render(comparison) for render in FORMATS.values())


def test_an_entry_that_is_always_at_the_optimum_beats_a_noisy_one_away_from_it(make_results):
    [ranking] = compare([make_results({"exact": [0.0, 0.0], "sgd": [1e-5, 0.3], "saga": [0.0, 1e-3]})]).rankings
    assert [(each.entry.label, each.rank) for each in ranking.standings] == [("exact", 1), ("saga", 1), ("sgd", 2)]


def test_one_more_right_answer_ties_once_the_rows_count(make_results):
    results = make_results({"sgd": [0.1] * 5, "gd": [0.2] * 5})
    right = {"sgd": np.arange(114) >= 4, "gd": np.arange(114) >= 3}
    results.metrics["test_accuracy"] = [right[label].mean() for label in results.metrics["optimizer"]]
    effects = {("heart", label, "test_accuracy"): (rows - rows.mean()) / 114 for label, rows in right.items()}
    assert list(compare([replace(results, influences=effects)], "test_accuracy").frame["rank"]) == [1, 1]


def test_a_caveat_is_marked_in_every_table(make_results):
    results = annotate(make_results({"adamw": [0.1], "sgd": [0.2]}, **TWO), adamw="minimises another objective; slow")
    tables = displays(compare([results]), wide=False)
    assert len(tables) == 4
    for table in tables:
        assert "adamw * †" in table.rows[0]
        assert {"* minimises another objective.", "† slow."} <= set(table.notes)


def test_unsupported_entries_are_one_note_and_cost_no_one_a_place(make_results):
    entries = {"sgd": [0.001], "gd": ["diverged"], "saga": ["unsupported"], "svrg": ["unsupported"]}
    results = annotate(make_results(entries, **TWO), saga="saga needs a smooth loss", svrg="svrg needs a smooth loss")
    comparison = compare([results])
    table = displays(comparison, wide=False)[0]
    assert [row[1] for row in table.rows] == ["sgd", "gd"]
    assert "saga and svrg: unsupported, needs a smooth loss." in table.notes
    assert [(each.label, each.mean_rank) for each in comparison.records] == [("sgd", 1), ("gd", 2)]
    assert not any("saga" in text for chart in experiment_charts(pool([results]), comparison) for text in chart.texts())
    assert len(comparison.frame) == 8


@pytest.mark.parametrize("metric", [None, "objective"])
def test_the_perceptron_goes_by_accuracy_and_has_no_gaps(make_results, metric):
    results = make_results({"sgd": [0.1] * 2, "gd": [0.2] * 2}, goal="validation_accuracy")
    results.metrics["validation_accuracy"] = [0.8, 0.8, 0.9, 0.9]
    results = replace(results, problems=[replace(results.problems[0], start=0.0)])
    comparison = compare([results], metric)
    assert comparison.verdict.startswith("gd wins with the best validation accuracy")
    assert not {"gap", "to 1e-2"} & set(displays(comparison, wide=True)[0].header)
    charts = experiment_charts(pool([results]), comparison)
    assert not any("gap to" in text for chart in charts for text in chart.texts())


@pytest.mark.parametrize(("machine", "warned"), [("desk", False), ("laptop", True)])
def test_times_of_several_machines_are_not_compared(make_results, machine, warned):
    folders = [make_results({"sgd": [0.1]}, name="a"), make_results({"gd": [0.2]}, name="b", machine=machine)]
    assert ("cannot be compared" in FORMATS["markdown"](compare(folders))) == warned


def test_many_problems_get_a_line_each_in_a_terminal(make_results):
    names = list("abcdefg")
    entries = {"sgd": [0.1, 0.3], "adam": [0.3, 0.2], "gd": ["diverged"] * 2}
    comparison = compare([make_results(entries, problems=names, datasets=names)])
    winners, _overall = terminal_displays(comparison)
    assert winners.rows == [[name, "sgd", "2.00e-1", "1"] for name in names]
    assert winners.notes == ["Some runs did not end soundly: gd on 7 of these problems."]
    assert len(displays(comparison, wide=True)) == 8


def test_a_selection_names_its_dataset_once_and_quotes_titles_with_commas(make_results):
    results = make_results({"sgd": [0.1, 0.2]}, problems=["heart, l2=1, hinge", "heart, l2=2, hinge"])
    assert compare([results]).verdict == (
        'On heart, "l2=1, hinge" (by sgd) has the best validation auc, but "l2=2, hinge" cannot be told apart from it.'
    )


def test_a_solver_whose_first_step_exceeds_the_budget_says_so(run):
    comparison = compare([run(optimizer=["sgd", "svrg", "fista", "coordinate_descent"], training={"epochs": 1})])
    frame = comparison.frame.set_index("optimizer")
    assert list(frame.index[~frame["note"].str.contains("Ended where it began")]) == ["sgd"]
    assert np.isnan(frame["lr"]["fista"])
