"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Collection

NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
is_number = re.compile(NUMBER, re.ASCII).fullmatch

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
# As German, French, Spanish, Italian, Portuguese, Dutch and Russian spreadsheets spell them.
_SPREADSHEET_ERRORS |= {"#nv", "#wert!", "#zahl!", "#bezug!", "#valeur!", "#nombre!", "#n/d", "#¡valor!", "#¡div/0!"}
_SPREADSHEET_ERRORS |= {"#valore!", "#valor!", "#n/b", "#waarde!", "#deel/0!", "#н/д", "#знач!", "#дел/0!"}
_MISSING = frozenset({"", "?", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "\\n", *_SPREADSHEET_ERRORS})
# Among numbers these mean nothing, but among words each can be a category.
_NO_NUMBER = _MISSING | {"none", "nil", "missing", "unknown", ".", "..", "-", "--", "–", "—"}
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\ufeff"))
_is_bare = re.compile("[!-~]*").fullmatch
_OTHER_WIDTH = re.compile("[\uff01-\uffee]+")
_whole_with_point = re.compile(r"(-?\d+)\.0+").fullmatch


def tidy(cell: str) -> str:
    """Cells that look the same are the same: single spaces, no padding, one encoding of each accent."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    return " ".join(cell.split())


def tidy_row(cells: list[str]) -> list[str]:
    """One look at a whole row of bare words or numbers spares a look at each."""
    return cells if _is_bare("".join(cells)) else list(map(tidy, cells))


def folded(cell: str) -> str:
    """What two spellings of a name or category share, if they differ only in case, width or spaces, or as 1 and 1.0."""
    cell = tidy(cell).casefold()
    if not cell.isascii():  # NFKC of the whole cell would also join m² and m2
        cell = _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), cell)
    return whole[1] if (whole := _whole_with_point(cell)) else cell


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_missing_number(cell: str) -> bool:
    return cell.casefold() in _NO_NUMBER


def in_sorted_order(levels: Collection[str]) -> list[str]:
    """Numbers sort as numbers, and text as text."""
    by_text = sorted(levels)
    return sorted(by_text, key=float) if all(map(is_number, levels)) else by_text


def plainly(number: float) -> str:
    """Its shortest spelling."""
    return repr(number + 0.0).removesuffix(".0")
