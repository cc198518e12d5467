import pytest

from optbench.optimizers import OPTIMIZERS
from optbench.plugins import loading
from optbench.problem import LOSSES


@pytest.fixture(autouse=True)
def forget_plugins(monkeypatch):
    """Yields a function that leaves the catalogs as a new process has them."""
    before = [(catalog, dict(catalog)) for catalog in (OPTIMIZERS, LOSSES)]

    def forget():
        loading._files.clear()
        loading._load_entry_points.cache_clear()
        for catalog, items in before:
            catalog.clear()
            catalog.update(items)

    yield forget
    forget()
