import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from optbench.report.comparison import compare
from optbench.report.page.chart_data import ON_DARK
from optbench.report.page.coefficients import MOST_COEFFICIENTS
from optbench.report.page.contents import gather
from optbench.report.page.document import render_page
from optbench.report.styles import COLOURS

ENTRIES = {"sgd": [0.2, 0.21], "adam": [0.01, 0.011]}
PAGE = Path("results/report.html")


def contents(results):
    return gather([results], compare([results]))


def test_the_verdict_comes_first_and_nothing_may_be_fetched(make_results):
    results = make_results(ENTRIES)
    comparison = compare([results])
    page = render_page([results], comparison)
    assert page.startswith("<!doctype html>")
    assert page.index(comparison.verdict) < page.index("<table")
    assert "default-src &#39;none&#39;" in page
    assert len(page) < 60_000


def test_each_problem_has_its_own_charts(make_results):
    page = contents(make_results(ENTRIES, problems=[f"p{i}" for i in range(12)], epochs=2))
    titles = [[figure.title for figure in part.figures] for part in page.problems]
    assert titles == [["Curves", "Learning-rate sensitivity"]] * 12


@pytest.mark.parametrize("finals", [["diverged"], ["unsupported"], ["failed"], [0.0], [9e5]])
def test_odd_endings_give_strict_json(make_results, finals):
    results = make_results({"sgd": finals})
    page = render_page([results], compare([results]))
    assert "</html>" in page
    for data in re.findall(r'application/json">(.*?)</script>', page):
        assert json.loads(data, parse_constant=pytest.fail)["panels"]


def test_coefficients_are_in_file_units_and_ordered_by_standardised_size(run):
    rows = np.random.default_rng(0).normal(size=(300, 50))
    table = pd.DataFrame(rows).add_prefix("x").assign(y=rows[:, :3] @ [1, -3, 2] + 7)
    table["x1"] *= 1000
    table.to_csv("rows.csv", index=False)
    results = run(dataset={"path": "rows.csv"}, model="linear_regressor", loss="squared", optimizer="exact")
    shown = contents(results).problems[0].coefficients
    assert [row[:2] for row in shown.table.rows[:3]] == [["x1", "-0.003"], ["x2", "2"], ["x0", "1"]]
    assert shown.table.references == [["(intercept)", "7", ""]]
    assert len(shown.table.rows) == MOST_COEFFICIENTS
    assert shown.bars[0] == -1


def test_line_colours_stay_distinct_and_visible_in_the_dark():
    colours = {ON_DARK.get(colour, colour) for colour in COLOURS}
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) / 255
    luminance = ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
    assert len(colours) == len(COLOURS)
    assert ((luminance + 0.05) / (0.009 + 0.05)).min() > 4  # the WCAG contrast against the page


def test_run_writes_the_page_unless_told_not_to(run, cli):
    page = run().folder / "report.html"
    assert not page.exists()
    assert cli("run", "trial.yaml").status == 0
    assert "Coefficients of sgd" in page.read_text(encoding="utf-8")


def test_compare_writes_the_page_and_replaces_only_its_own(store, make_results, cli):
    store(make_results(ENTRIES))
    assert cli("compare", "--no-plots").err == ""
    assert not PAGE.exists()
    assert str(PAGE) in cli("compare").err
    store(make_results({"lion": [0.1, 0.1]}, name="later"))
    cli("compare")
    assert "<title>demo, later" in PAGE.read_text(encoding="utf-8")

    PAGE.write_text("mine")
    finished = cli("compare")
    assert (finished.status, PAGE.read_text()) == (0, "mine")
    assert "optbench did not write" in finished.err


def test_a_root_that_cannot_be_written_is_only_a_notice(store, make_results, cli):
    folder = store(make_results(ENTRIES))
    Path("taken").touch()
    finished = cli("compare", folder, "--out", "taken/root")
    assert finished.status == 0
    assert "adam" in finished.out
    assert "was not written" in finished.err
