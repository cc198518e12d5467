import numpy as np
import pytest
from matplotlib.text import Text

from optbench.errors import InputError
from optbench.report import files, fonts
from optbench.report.axes import fitted_axis, tick_label, ticks
from optbench.report.comparison import compare
from optbench.report.drawing import draw
from optbench.report.figures import experiment_charts
from optbench.report.files import write_report
from optbench.report.loss_charts import loss_charts
from optbench.report.pooling import pool
from optbench.report.styles import entry_styles, nth_style

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # matplotlib only warns of a missing glyph


def report(results, folder, plots=True):
    return write_report([results], compare([results]), folder, plots)


def test_an_optimizer_keeps_its_look_and_no_two_entries_share_one():
    assert entry_styles(["sgd", "adam"])[1] == entry_styles(["adam"])[0]
    assert len(set(entry_styles(["adam"] * 9))) == 9
    assert len({nth_style(n) for n in range(37)}) == 37


def test_text_is_on_the_page_and_never_overlaps(make_results):
    results = make_results({f"sgd-{'long' * (i % 9)}{i}": [0.1, 0.2] for i in range(12)}, problems=["wide " * 30])
    for chart in experiment_charts(pool([results]), compare([results])):
        figure = draw(chart, fonts.fonts_for([]))
        boxes = [text.get_window_extent() for text in figure.findobj(Text)]
        assert len(boxes) > 12
        for number, box in enumerate(boxes):
            assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
            assert not box.count_overlaps(boxes[:number])


def test_a_sweep_is_capped_until_it_is_redrawn(make_results, store, command, monkeypatch):
    monkeypatch.setattr(files, "MOST_PROBLEMS", 1)
    results = make_results({"sgd": [0.1]}, problems=["l2=0.01", "l2=0.02"])
    folder = store(results)
    assert report(results, folder, plots=False) == []
    assert (folder / "comparison.csv").exists() and not list(folder.glob("*.png"))
    (message,) = report(results, folder)
    assert "first 1 of 2" in message
    assert {path.stem for path in folder.glob("*.png")} == {"loss_curves", "sensitivity"}
    command("plot-losses", str(folder))
    assert {path.stem for path in folder.glob("*_2.png")} == {"loss_curves_2", "sensitivity_2"}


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
    assert [tick_label(value) for value in (1e-6, 3e-7, 0.02, 1e6)] == ["10⁻⁶", "3×10⁻⁷", "0.02", "10⁶"]


def test_any_axis_holds_its_values_and_has_ticks():
    random = np.random.default_rng(0)
    for _ in range(500):
        low = random.choice([-1, 0, 1, 1]) * 10 ** random.uniform(-20, 12)
        high = low + (abs(low) or 1) * 10 ** random.uniform(-12, 20)
        axis = fitted_axis("", [[low, high, np.nan]], log_from=random.choice([1, 4]))
        labels = ticks(axis)
        assert axis.limits[0] < low < high < axis.limits[1]
        assert 2 <= len(set(labels.values())) == len(labels) <= 7, axis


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
    drawn = [series for chart in loss_charts()[:2] for series in chart.sections[0].panels[0].series]
    assert [series.label for series in drawn] == list(formulas)
    for series in drawn:
        np.testing.assert_allclose(series.y, formulas[series.label](series.x), atol=1e-12)


def test_a_squashed_loss_is_differentiated_in_its_own_f():
    (chart,) = loss_charts(["cross_entropy"], derivatives=True)
    (slope,) = chart.sections[0].panels[1].series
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


def test_the_profile_is_written_as_a_picture_and_a_table(make_results, tmp_path):
    report(make_results({"sgd": [0.001], "gd": [0.5]}, problems=["a", "b"], datasets=["a", "b"]), tmp_path)
    assert {path.name for path in tmp_path.glob("*_profile.*")} == {"performance_profile.png", "comparison_profile.csv"}
