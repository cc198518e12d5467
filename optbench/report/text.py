"""Users' text stays text, wherever it is shown."""

import re
from collections.abc import Sequence

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
# An underscore inside a word starts no emphasis, and names are easier to read without the backslash.
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "−": "$-$",
        "×": r"$\times$",
        "·": r"$\cdot$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "§": r"\S{}",
        "δ": r"$\delta$",
    }
)


def one_line(text: str) -> str:
    """Without line breaks or terminal control codes."""
    return _CONTROLS.sub(" ", text)


def markdown_text(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)


def latex_text(text: str) -> str:
    return text.translate(_LATEX)


def words(metric: str) -> str:
    return metric.replace("_", " ")


def listed(names: Sequence[str], most: int = 4) -> str:
    """As in "a, b and c", or "a, b, c and 9 others"."""
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
