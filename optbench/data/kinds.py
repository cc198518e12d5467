"""What a column holds: numbers, categories, or something that is no feature."""

import re

import numpy as np

from optbench.data.cells import is_missing, is_missing_number
from optbench.data.dates import holds_dates
from optbench.data.numerals import Numeral
from optbench.data.rows import Column, Text

ROW_NUMBER, FREE_TEXT, DATE, EMPTY = "a row number", "free text", "a date or time", "empty"
_FEW = 20
_named_like_an_id = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|uuid)|id[\W_].*|row[\W_]?(?:names?|id|no|num|number)?|index|idx|obs|(?:s|sl|sr|serial)?\W*no\.?"
    r"|nr\.?|#|unnamed: 0|.*编号|序号|.*[\W_]n[or]\.?"
    r"|(?:customer|order|invoice|account|serial|record|case)[\W_]?number)|.*[a-z](?:Id|ID)"
).fullmatch
_is_range = re.compile(r"(?:[<>≤≥]=? ?)?\d[\d.,]*(?: ?(?:\+|more|or more|(?:-|–|to) ?\d[\d.,]*))?(?: \w+)?").fullmatch


def holds_numbers(column: Text, numerals: list[Numeral | None]) -> bool:
    """Whether the column is meant as numbers, so that any other cell in it is a mistake to be named."""
    filled = np.array([not is_missing_number(level) for level in column.levels])
    numeric = filled & np.array([each is not None for each in numerals])
    if not filled.any():
        return all(map(is_missing, column.levels))
    words = [column.levels[index] for index in np.flatnonzero(filled & ~numeric)]
    units = {each.unit for each in numerals if each and each.unit}
    whole = not any((each.point or each.comma or 0) % 1 > 0 for each in numerals if each)
    if filled.sum() <= _FEW and whole and all(map(_is_range, words)) and (words or sum(map(str.isalpha, units)) > 1):
        return False  # bins, such as 0, 1, 2 and 3+
    counts = np.bincount(column.codes, minlength=len(filled))
    share = counts[numeric].sum() / counts[filled].sum()
    if len(words) > _FEW and share < 0.9:
        return False  # codes, of which many happen to have no letter
    return bool(share >= 0.5 or numeric.sum() > max(10, 5 * len(words)))


def is_row_number(name: str, column: Column, *, unnamed: bool, has_header: bool) -> bool:
    """Named like an id and all distinct, or unnamed and counting up by one."""
    if not (unnamed or _named_like_an_id(name)) or len(column) < 3:
        return False
    if isinstance(column, Text):
        return has_header and len(column.levels) == len(column)
    if not unnamed:
        return bool((column == np.round(column)).all()) and len(np.unique(column)) == len(column)
    if (np.diff(column) == 1).all():
        return has_header or column[0] in (0, 1)  # with no header at all, 1947, 1948, … is a feature
    # A data frame's index, saved after its rows were filtered or shuffled.
    return has_header and len(column) >= 10 and is_row_number("index", column, unnamed=False, has_header=True)


def reason_to_leave_out(column: Text) -> str | None:
    """Why a column of text makes no categories."""
    if holds_dates(column):
        return DATE
    levels = [level for level in column.levels if level]
    filled = len(column) - (np.sum(column.codes == column.levels.index("")) if "" in column.levels else 0)
    sentences = sum(level.count(" ") for level in levels) >= 6 * len(levels)
    if len(levels) == filled >= 10 or (len(levels) > _FEW and (2 * len(levels) > filled or sentences)):
        return FREE_TEXT
    return None
