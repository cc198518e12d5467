import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize("code", blocks("extending.md"), ids=lambda code: re.findall(r'(?:def |name=")(\w+)', code)[0])
def test_each_plugin_in_the_docs_descends(code, run):
    if "torch" in code:
        pytest.importorskip("torch")
    Path("mine.py").write_text(code, encoding="utf-8")
    names = re.findall(r'(?:def |name=")(\w+)', code)
    keys = {"loss": names} if "@loss" in code else {"optimizer": names}
    results = run("--plugin", "mine.py", training={"epochs": 12, "batch_size": "full"}, **keys)
    assert set(results.metrics[next(iter(keys))]) == set(names)
    assert (results.metrics["objective"] < results.problems[0].start).all()
    assert list(results.optima["status"]) == ["certified"]


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python.md")), names := {})
    assert names["result"].metrics["test_accuracy"].min() > 0.9
