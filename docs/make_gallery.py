"""Regenerate results/gallery/ and the README's table from real runs. Run `make gallery`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
GALLERY = ROOT / "results" / "gallery"
PICTURES = ["quickstart/loss_curves.png", "losses/classification_losses.png", "losses/regression_losses.png"]


def optbench(*arguments):
    command = [sys.executable, "-m", "optbench", *map(str, arguments)]
    environment = os.environ | {"COLUMNS": "80"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", env=environment).stdout


with tempfile.TemporaryDirectory() as out:
    table = optbench("run", ROOT / "configs" / "quickstart.yaml", "--out", out)
    optbench("plot-losses", "--out", out)
    shutil.rmtree(GALLERY, ignore_errors=True)
    GALLERY.mkdir(parents=True)
    for picture in PICTURES:
        shutil.copy(Path(out, picture), GALLERY / picture.replace("/", "-"))

readme = ROOT / "README.md"
block = f"```text\n{table.strip()}\n```"
readme.write_text(re.sub(r"```text\n.*?```", lambda _: block, readme.read_text("utf-8"), count=1, flags=re.S), "utf-8")
