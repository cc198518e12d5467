import io
import json
from html import escape

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from optbench.cli.console import out
from optbench.cli.tables import print_comparison
from optbench.report.comparison import compare
from optbench.report.formats import as_latex, as_markdown

ENTRIES = {"sgd": [0.3, 0.4], "adam": [0.1, 0.2], "gd": ["diverged", "diverged"]}


def test_the_terminal_table_fits_and_tells_entries_apart(make_results, capsys, monkeypatch):
    monkeypatch.setattr(out, "_width", 80)
    entries = {"西瓜" * 30: [0.12345671, 0.12345673], "[red]:smile:": [0.1234568, 0.1234570]}
    print_comparison(compare([make_results(entries)]))
    text = capsys.readouterr().out
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "…" not in text
    for expected in ("1.23e-1 ± 1.3e-7", "1.23e-1 ± 1.3e-6", "[red]:smile:", "‖w‖²", "12.3 ms"):
        assert expected in text


@pytest.mark.parametrize("name", ["a|b", "*a* _b_ __c__", "<b>x</b>", "[a](b)", "`a` \\ &amp; ~~b~~", "a_b"])
def test_names_stay_text_in_markdown(make_results, name):
    text = as_markdown(compare([make_results({"sgd": [0.1], name: [0.2]}, problems=[name])]))
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    assert f">{escape(name)}</td>" in page
    assert f"<h2>{escape(name)}</h2>" in page


def test_names_stay_text_in_latex(make_results):
    text = as_latex(compare([make_results({r"5%_a&$\x{}": [0.1, 0.2]})]))
    assert r"\textbf{5\%\_a\&\$\textbackslash{}x\{\}}" in text
    assert all(line.isascii() for line in text.splitlines() if not line.startswith("%"))


def test_compare_prints_every_format_and_changes_nothing(make_results, store, command):
    folder = store(make_results(ENTRIES))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for format in ("table", "markdown", "latex"):
        text = command("compare", "--format", format).stdout
        assert text.index("adam") < text.index("sgd") < text.rindex("diverged")
    rows = json.loads(command("compare", "demo", "--format", "json").stdout)
    assert [(row["optimizer"], row["rank"]) for row in rows] == [("adam", 1), ("sgd", 1), ("gd", None)]
    frame = pd.read_csv(io.StringIO(command("compare", str(folder), "--format", "csv").stdout))
    assert list(frame.columns) == list(rows[0])
    assert list(frame["objective"][:2]) == pytest.approx([0.15, 0.35])
    assert before == {path: path.read_bytes() for path in folder.iterdir()}
