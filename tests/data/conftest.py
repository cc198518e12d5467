import pytest

from optbench.data.load import load_dataset
from optbench.data.spec import DatasetSpec


@pytest.fixture
def load_text(tmp_path):
    """Load a file with this text: all rows, unscaled, unless the keys say otherwise."""

    def load(text, test=None, task="classification", intercept=True, **keys):
        keys = {"split": "none", "standardize": False} | keys
        for key, content in {"path": text, "test_path": test}.items():
            if content is not None:
                keys[key] = tmp_path / f"{key}.data"
                keys[key].write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset(DatasetSpec(**keys), task, intercept)

    return load
