"""What a running experiment tells whoever is watching."""

from collections.abc import Sequence


class Observer:
    """Hears everything and does nothing; the command line overrides it."""

    def read(self, dataset: str, summary: Sequence[str]) -> None:
        pass

    def notice(self, message: str) -> None:
        pass

    def progress(self, done: float, doing: str) -> None:
        """`done` runs from 0 to 1."""
