"""Regenerate results/gallery/ and the README's table from real runs. Run `make gallery`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parents[1]
GALLERY = ROOT / "results" / "gallery"
PAPERS = sorted((ROOT / "configs" / "papers").glob("*.yaml"))
ALWAYS = ["quickstart-loss_curves.png", "losses-classification_losses.png", "losses-regression_losses.png"]


def optbench(*arguments):
    command = [sys.executable, "-m", "optbench", *map(str, arguments)]
    environment = os.environ | {"COLUMNS": "80"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", env=environment).stdout


def linked_pictures():
    """`gallery/wilson-x.png` in a page stands for `wilson/x.png` under the results root."""
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    return {name for page in pages for name in re.findall(r"gallery/([\w-]+\.png)", page.read_text("utf-8"))}


def shrunk(path):
    """A palette makes a plot a third of the size, but would tint the greys of contours."""
    picture = Image.open(path).convert("RGB")
    if path.parent.name == "paths":
        return picture
    return picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


with tempfile.TemporaryDirectory() as out:
    table = optbench("run", ROOT / "configs" / "quickstart.yaml", "--out", out)
    for config in PAPERS:
        optbench("run", config, "--out", out)
    optbench("plot-losses", "--out", out)
    optbench("plot-paths", ROOT / "configs" / "paths.yaml", "--out", out)
    pictures = {name: shrunk(Path(out, *name.split("-", 1))) for name in {*ALWAYS, *linked_pictures()}}

shutil.rmtree(GALLERY, ignore_errors=True)
GALLERY.mkdir(parents=True)
for name, picture in pictures.items():
    picture.save(GALLERY / name, optimize=True)

readme = ROOT / "README.md"
paragraphs = table.strip().split("\n\n")
block = "\n".join(["```text", paragraphs[1], "", paragraphs[-1], "```"])  # the ranking and the verdict
readme.write_text(re.sub(r"```text\n.*?```", lambda _: block, readme.read_text("utf-8"), count=1, flags=re.S), "utf-8")
