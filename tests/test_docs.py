"""The docs' commands run, their configs load, and their links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from optbench.config.load import load_experiment
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), flags=re.S)


def follow(cli, page):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    for program, *arguments in lines:
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True)
        elif program == "optbench":
            finished = cli(*arguments)
            assert finished.status == 0, finished.err


def test_the_tutorial(cli):
    follow(cli, ROOT / "docs" / "tutorial.md")
    assert len(Path("predictions.csv").read_text().splitlines()) == 443
    assert Path("results/first/report.html").exists()


def test_the_readme(cli):
    rows = "".join(f"{i % 7},{i % 5},{'yes' if i % 7 > 3 else 'no'}\n" for i in range(100))
    Path("data.csv").write_text(f"a,b,y\n{rows}")
    Path("new.csv").write_text("b,a\n1,6\n1,0\n")
    follow(cli, ROOT / "README.md")
    assert re.findall(r"^\w+", cli("predict", "results/config", "new.csv").out, re.M) == ["prediction", "yes", "no"]


def test_whole_configs_load():
    texts = [block for page in PAGES for block in blocks(page, "yaml")]
    configs = [each for each in map(yaml.safe_load, texts) if {"model", "loss", "optimizer"} <= each.keys()]
    built_in = [each for each in configs if "breast_cancer" in str(each["dataset"]) and "my_" not in str(each)]
    assert len(built_in) >= 2
    for config in built_in:
        assert load_experiment(config).problems


def test_the_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert script["page"]() == script["PAGE"].read_text("utf-8"), "run make reference"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]+)', page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
