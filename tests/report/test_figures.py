import numpy as np
import pytest

from optbench.errors import InputError
from optbench.report import fonts
from optbench.report.comparison import compare
from optbench.report.curve_charts import curve_charts
from optbench.report.drawing import draw, tick_label
from optbench.report.files import write_report
from optbench.report.loss_charts import loss_charts
from optbench.report.styles import entry_styles, nth_style

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # matplotlib only warns of a missing glyph


def report(results, folder, plots=True):
    return write_report([results], compare([results]), folder, plots)


def test_curves_show_the_mean_and_are_not_flattened(make_results):
    results = make_results({"sgd": [0.01, 0.03, "diverged"], "gd": ["diverged"], "adam": [500.0]})
    objective, _ = curve_charts([results])[0].rows[0].panels
    sgd = objective.series[0]
    assert sgd.label == "sgd (1 of 3 diverged)"
    assert (sgd.band.low[-1], sgd.y[-1], sgd.band.high[-1]) == pytest.approx((0.01, 0.02, 0.03), abs=2e-4)
    assert objective.y.limits[0] < 0.01 < 0.03 < objective.y.limits[1] < 0.2


def test_an_optimizer_keeps_its_look_and_no_two_entries_share_one():
    assert entry_styles(["sgd", "adam"])[1] == entry_styles(["adam"])[0]
    assert len(set(entry_styles(["adam"] * 9))) == 9
    assert len({nth_style(n) for n in range(37)}) == 37


def test_legends_are_on_the_page_and_off_the_data(make_results):
    (chart,) = curve_charts([make_results({f"sgd-{'long' * 5}{i}": [0.1] for i in range(12)})])
    figure = draw(chart, fonts.fonts_for([]))
    legends = [axes.get_legend().get_window_extent() for axes in figure.axes if axes.get_legend()]
    assert len(legends) == 2
    for box in legends:
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
        assert not any(box.overlaps(axes.bbox) for axes in figure.axes)


def test_many_problems_get_more_pages(make_results, tmp_path):
    results = make_results({"sgd": [0.1]}, problems=[f"l2=0.0{i}" for i in range(5)])
    assert [len(chart.rows) for chart in curve_charts([results])] == [4, 1]
    report(results, tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["loss_curves.png", "loss_curves_2.png"]
    report(results, tmp_path / "bare", plots=False)
    assert sorted(path.suffix for path in (tmp_path / "bare").iterdir()) == [".csv", ".md", ".tex"]


@pytest.mark.parametrize("finals", [["failed"] * 2, ["diverged"] * 2, [0.0, 0.0], [1.0]])
def test_odd_results_and_odd_names_are_drawn(make_results, tmp_path, finals):
    assert report(make_results({r"_$\nosuch{$": finals}, problems=[r"$\frac$"]), tmp_path) == []
    assert (tmp_path / "loss_curves.png").read_bytes().startswith(b"\x89PNG")


def test_without_a_chinese_font_there_is_advice_and_no_box(make_results, tmp_path, command, monkeypatch):
    monkeypatch.setattr(fonts, "CJK_FAMILIES", ())
    (message,) = report(make_results({"sgd": [0.1]}, problems=["西瓜"]), tmp_path)
    assert "fonts-noto-cjk" in message
    with pytest.raises(InputError, match="fonts-noto-cjk"):
        command("plot-losses", "--lang", "zh")


def test_chinese_figures(command, tmp_path):
    if fonts.fonts_for(["损"]).missing:
        pytest.skip("no Chinese font is installed")
    command("plot-losses", "--lang", "zh", "--format", "pdf")
    names = sorted(path.name for path in (tmp_path / "results" / "losses").iterdir())
    assert names == ["classification_losses.pdf", "convexity.pdf", "regression_losses.pdf"]


def test_log_ticks():
    assert [tick_label(value) for value in (1e-6, 3e-5, 0.02, 1e6)] == ["10⁻⁶", "3×10⁻⁵", "0.02", "10⁶"]


def test_the_figures_draw_the_articles_formulas():
    formulas = {
        "zero_one": lambda m: m <= 0,
        "hinge": lambda m: np.maximum(0, 1 - m),
        "logistic": lambda m: np.log2(1 + np.exp(-m)),
        "cross_entropy": lambda m: -np.log2((1 + m) / 2),
        "squared": np.square,
        "absolute": np.abs,
        "huber, δ = 3": lambda r: np.where(abs(r) <= 3, r * r, 6 * abs(r) - 9),
        "huber, δ = 1.5": lambda r: np.where(abs(r) <= 1.5, r * r, 3 * abs(r) - 2.25),
    }
    drawn = [series for chart in loss_charts()[:2] for series in chart.rows[0].panels[0].series]
    assert [series.label for series in drawn] == list(formulas)
    for series in drawn:
        np.testing.assert_allclose(series.y, formulas[series.label](series.x), atol=1e-12)


def test_a_squashed_loss_is_differentiated_in_its_own_f():
    (chart,) = loss_charts(["cross_entropy"], derivatives=True)
    (slope,) = chart.rows[0].panels[1].series
    np.testing.assert_allclose(slope.y, -1 / (np.log(2) * (1 + slope.x)), rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["hinj"], 'Did you mean "hinge"'),
        (["huber", "--delta", "-1"], "above 0"),
        (["hinge", "--delta", "2"], "Add huber"),
        (["results/absent"], "no such folder"),
    ],
)
def test_bad_arguments_get_advice(command, arguments, advice):
    with pytest.raises(InputError, match=advice):
        command("plot-losses", *arguments)


def test_a_results_folder_is_redrawn(make_results, store, command):
    folder = store(make_results({"nesterov": [0.1, 0.2]}))
    command("plot-losses", str(folder), "--format", "svg")
    assert "nesterov" in (folder / "loss_curves.svg").read_text(encoding="utf-8")
