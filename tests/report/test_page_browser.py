"""The page in headless Chromium, with the network off."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from optbench.report.comparison import compare
from optbench.report.page.document import write_page

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
ENTRIES = {"gd": [0.2, 0.21], "adam": [3e-5, 4e-5], "sgd": [0.009, 0.008], "lion": ["diverged", "diverged"]}
SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Open the page of some results. Any console message, error, dialog or request fails the test."""
    events, contexts = [], []

    def call(results, width=1200, **options):
        address = write_page([results], compare([results]), tmp_path).as_uri()
        contexts.append(browser.new_context(offline=True, viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or events.append(request.url))
        page.goto(address)
        return page

    yield call
    for context in contexts:
        context.close()
    assert events == []


def built(figure):
    figure.scroll_into_view_if_needed()
    expect(figure.locator(".panel > svg").first).to_be_visible()
    return figure


def press(parent, name):
    parent.get_by_role("button", name=name, exact=True).click()


def test_tables_sort_as_numbers_from_the_keyboard(visit, make_results):
    results = make_results(ENTRIES)
    results.metrics["seconds"] = results.metrics["optimizer"].map({"gd": 0.9, "adam": 10, "sgd": 2})
    page = visit(results)

    def order_by(column):
        page.get_by_role("button", name=column, exact=True).press("Enter")
        return page.locator("tbody td.words").all_inner_texts()

    assert order_by("gap") == ["adam", "sgd", "gd", "lion"]
    assert order_by("gap") == ["gd", "sgd", "adam", "lion"]
    expect(page.locator("th[aria-sort=descending]")).to_have_text("gap")
    assert order_by("time") == ["gd", "sgd", "adam", "lion"]  # 900 ms, 2 s, 10 s
    assert order_by("entry") == ["adam", "gd", "lion", "sgd"]
    assert order_by("entry") == ["sgd", "lion", "gd", "adam"]
    assert order_by("entry") == ["adam", "sgd", "gd", "lion"]  # as ranked


def test_every_control_of_a_chart(visit, make_results):
    page = visit(make_results(ENTRIES))
    curves = built(page.locator("figure").first)
    panel = curves.locator(".panel").first
    for name, lines in [("sgd", 3), ("none", 0), ("gd", 1), ("all 4", 4)]:
        press(curves, name)
        expect(panel.locator("g[data-key]")).to_have_count(lines)
    for name, label in [("seconds", "seconds"), ("passes", "passes over the data")]:
        press(curves, name)
        expect(curves.locator(".along")).to_have_text([label] * 3)
    assert panel.locator(".tick").all_text_contents()[0] == "10⁻⁴"
    press(curves, "log scale")
    assert panel.locator(".tick").all_text_contents() == ["0", "0.2", "0.4", "0.6", "0.8", "1"]

    for key in ["ArrowRight", "ArrowRight", "ArrowDown"]:
        panel.locator("> svg").press(key)
    expect(panel.locator(".tip")).to_contain_text("sgdgap to the optimum: 0.1324")  # 0.0085 + 0.9915 / 2³

    rates = built(page.locator("figure").nth(1))
    rates.locator(".chosen").first.hover(force=True)
    expect(rates.locator(".tip")).to_have_text("adamgap to the optimum: 3e-5learning rate: 0.0316")
    page.get_by_role("link", name="Config and provenance").click()
    expect(page.locator("#origin")).to_be_in_viewport()


def test_many_entries_and_problems_on_a_dark_phone(visit, make_results):
    entries = {f"gd-{i}": [0.5 / (i + 1)] for i in range(37)}
    page = visit(make_results(entries, problems=[f"p{i}" for i in range(8)], epochs=3), 360, color_scheme="dark")
    last = page.locator("details.problem").last
    expect(last.locator(".panel")).to_have_count(0)
    last.locator("summary").click()
    curves = built(last.locator("figure").first)
    assert curves.locator(".legend [aria-pressed=true]").all_inner_texts() == [f"gd-{36 - i}" for i in range(10)]
    for name, lines in [("all 37", 37), ("first 10", 10)]:
        press(curves, name)
        expect(curves.locator(".panel").first.locator("g[data-key]")).to_have_count(lines)
    expect(curves.locator(".panel .line").first).to_have_css("stroke", "rgb(242, 242, 242)")  # black on paper
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_names_stay_text(visit, run):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    table = pd.DataFrame(rows, columns=[SCRIPT, "年龄"]).assign(y=np.where(rows[:, 0] > 0, f"z{SCRIPT}", "no"))
    table.to_csv("rows.csv", index=False)
    label = f"<!--{SCRIPT}"
    results = run(dataset={"path": "rows.csv"}, optimizer=[{"name": "sgd", "label": label}])
    page = visit(replace(results, name=SCRIPT))
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator(".verdict")).to_contain_text(label)
    expect(page.locator(".coefficients tbody .words")).to_have_text([SCRIPT, "年龄"])
    expect(page.locator("#data")).to_contain_text(f"z{SCRIPT}")
    curves = built(page.locator("figure").first)
    expect(curves.locator(".legend")).to_have_text(label)
    curves.locator(".panel > svg").first.press("ArrowRight")
    expect(curves.locator(".tip b")).to_have_text(label)
    expect(page.locator("script:not([type])")).to_have_count(0)
