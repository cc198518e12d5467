import subprocess
import sys

import pytest

from optbench.report import drawing, painter
from optbench.report.comparison import compare
from optbench.report.figures import experiment_charts
from optbench.report.pooling import pool


@pytest.fixture
def charts(make_results):
    results = make_results({"sgd": [0.1, 0.2], "adam": [0.3, 0.2]})
    return experiment_charts(pool([results]), compare([results]))


def test_a_second_process_draws_the_same_bytes_whatever_lies_in_the_folder(charts, tmp_path, monkeypatch):
    expected = drawing.render_charts(charts)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(filter(None, sys.path)))
    monkeypatch.delattr(drawing, "render_charts")  # so that nothing can be drawn here
    (tmp_path / "numpy.py").write_text("raise SystemExit(1)")
    with painter.second_process() as paint:
        assert paint(charts)() == expected
    assert expected[0]["loss_curves.png"].startswith(b"\x89PNG")


def test_charts_are_drawn_here_if_that_process_dies(charts, monkeypatch):
    monkeypatch.setattr(painter, "_START", "raise SystemExit(1)")
    with painter.second_process() as paint:
        assert paint(charts)() == drawing.render_charts(charts)


def test_it_ends_by_itself_when_its_parent_is_gone():
    done = subprocess.run([sys.executable, "-c", painter._START, *sys.path], input=b"", capture_output=True, timeout=60)
    assert done.stdout == b"" and b"EOFError" in done.stderr
