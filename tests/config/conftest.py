from pathlib import Path

import pytest

from optbench.config.load import load_experiment

FOUR_KEYS = {"dataset": "breast_cancer", "model": "linear_classifier", "loss": "logistic", "optimizer": "sgd"}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load `text` as c.yaml, beside heart.csv. Any of the four keys that it lacks follow it."""
    monkeypatch.chdir(tmp_path)
    Path("heart.csv").write_text("x,y\n")

    def load(text="", *overrides, encoding="utf-8"):
        rest = [f"{key}: {value}" for key, value in FOUR_KEYS.items() if f"\n{key}:" not in f"\n{text}"]
        Path("c.yaml").write_bytes("\n".join([text, *rest]).encode(encoding))
        return load_experiment(Path("c.yaml"), overrides)

    return load
