"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input. The message says what is wrong, where, and how to mend it.

    `key` is the config key at fault, such as "dataset.target". Code that has never seen the config file
    sets it, and the caller that has adds the file and the line.
    """

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, or else the choices."""
    names = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in names}
    if near := get_close_matches(name.casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[near[0]]}"?'
    more = f" and {len(names) - 40} more" if len(names) > 40 else ""
    return f"Choose from {', '.join(names[:40])}{more}."
