"""Which rows are not data: titles, the header, units, and totals at the foot."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from optbench.data.cells import folded, is_missing_number
from optbench.data.numerals import numeral
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

SAMPLE_ROWS = 200
Cells = Sequence[str]
_is_total = re.compile(
    r"(?:(?:grand |sub-?)?totals?(?: g[eé]n[eé]ral)?|sum|summe|gesamt(?:ergebnis)?|合计|总计):?", re.I
).fullmatch
_is_average = re.compile(r"(?:average|avg|mean|median|mittelwert|平均值?):?", re.IGNORECASE).fullmatch
_is_remark = re.compile(r"#(?: |$)|```|(?:sources?|notes?):|\(\d+ rows?\)", re.IGNORECASE).match
_is_unit = re.compile(r"[(\[].*[)\]]|[-%$€£¥]|°[CF]?|[kmc]?[gm]|m?s").fullmatch


@dataclass(frozen=True)
class Heading:
    """How a table begins. Positions count the rows that are not empty."""

    header: int | None
    first_row: int

    def notes(self) -> list[str]:
        skipped = self.first_row - (self.header is not None)
        return [f"skipped {skipped} title, remark or unit row{'s' * (skipped > 1)} at the top"] if skipped else []


def rows_to_skip(first: Cells, spec: DatasetSpec, known_names: Collection[str]) -> int:
    """`skip_rows` describes the training file. Another file may begin with its table at once."""
    numbers = sum(numeral(cell) is not None for cell in first)
    is_table = _names_known(first, known_names) or (numbers and len(known_names) - len(first) in (0, 1))
    return 0 if known_names and is_table else spec.skip_rows or 0


def is_footer(cells: Cells, above: Sequence[Cells], *, is_training: bool = False) -> bool:
    """Whether a last row is a remark, or a row of totals. A word that its column repeats is a category.

    `above` are some other rows, with the one just above. Among a few new rows, "Average" may well be a category.
    """
    filled = [index for index, cell in enumerate(cells) if cell]
    if not filled:
        return False
    first, *rest = (cells[index] for index in filled)
    if not rest and _is_remark(first):
        return True
    repeated = any(folded(row[filled[0]]) == folded(first) for row in above if len(row) > filled[0])
    sums_up = _is_total(first) or (is_training and len(above) >= 10 and _is_average(first))
    return bool(sums_up) and not repeated and all(numeral(cell) or is_missing_number(cell) for cell in rest)


def find_heading(rows: Sequence[Cells], spec: DatasetSpec, source: str, known_names: Collection[str] = ()) -> Heading:
    """Find the header and the first row of data among the first rows that are not empty."""
    if not rows:
        raise InputError(f"{source} is empty." + (" Lower `skip_rows`." if spec.skip_rows else ""))
    top = 0 if spec.skip_rows is not None and not known_names else _below_titles(rows)
    if not _has_header(rows[top:], spec, source, known_names):
        # With no header to end the titles, a row with many gaps is still a row.
        while top and len(rows[top - 1]) == len(rows[top]) and not _reads_as_title(rows[top - 1], rows[top:]):
            top -= 1
        if not (top == 0 and spec.header is None and _words_over_numbers(rows) and not rows[0][0]):
            return Heading(None, top)
    first_row = top + 1 + _holds_units(rows[top + 1 :])
    if first_row == len(rows):
        raise InputError(f"{source} has a header but no rows.")
    return Heading(top, first_row)


def _filled(cells: Cells) -> int:
    return sum(map(bool, cells))


def _numeric_columns(rows: Sequence[Cells], width: int) -> list[int]:
    def is_numeric(index: int) -> bool:
        cells = [row[index] for row in rows[:20] if index < len(row) and not is_missing_number(row[index])]
        return 2 * sum(numeral(cell) is not None for cell in cells) > len(cells)

    return [index for index in range(width) if is_numeric(index)]


def _is_word(cell: str) -> bool:
    return not is_missing_number(cell) and numeral(cell) is None


def _words_over_numbers(rows: Sequence[Cells]) -> int:
    """How many cells of the first row are words at the head of a column of numbers."""
    return sum(_is_word(rows[0][index]) for index in _numeric_columns(rows[1:], len(rows[0])))


def _is_all_words(rows: Sequence[Cells]) -> bool:
    """Whether the first row has words, and no number, above the columns of numbers."""
    if not any(map(_is_word, rows[0])):
        return False
    cells = [rows[0][index] for index in _numeric_columns(rows[1:], len(rows[0]))]
    return any(map(_is_word, cells)) and not any(map(numeral, cells))


def _below_titles(rows: Sequence[Cells]) -> int:
    usual = sorted(map(_filled, rows[len(rows) // 2 :]))[(len(rows) - 1) // 4]
    for top, cells in enumerate(rows[:-1]):
        if 2 * _filled(cells) <= usual or (_filled(cells) == 1 < usual):
            if len(cells) == len(rows[top + 1]) and not cells[0] and cells[-1] and not _is_all_words(rows[top + 1 :]):
                return top  # a header such as ",y"
            continue
        below = rows[top + 1]
        weaker = _filled(cells) < _filled(below) or len(cells) != len(below) or re.match(r"#|.*:$", cells[0])
        if not (weaker and (_is_remark(below[0]) or _is_all_words(rows[top + 1 :]))) or _holds_units(rows[top + 1 :]):
            return top
    return len(rows) - 1


def _reads_as_title(cells: Cells, below: Sequence[Cells]) -> bool:
    return bool(_is_word(cells[0]) and all(row[0] != cells[0] for row in below) and not any(map(numeral, cells)))


def _holds_units(rows: Sequence[Cells]) -> bool:
    """Whether the first row gives units such as kg or (cm), or only dashes, and no values."""
    if len(rows) > 1 and _filled(rows[0]) > 1 and not "".join(rows[0]).strip("-–—"):
        return True
    if len(rows) < 2 or not _is_all_words(rows):
        return False
    numeric = _numeric_columns(rows[1:], len(rows[0]))
    others = [cell for index, cell in enumerate(rows[0]) if cell and index not in numeric]
    units = [cell for cell in rows[0] if _is_unit(cell)]
    return all(map(_is_unit, others)) and 2 * len(units) >= _filled(rows[0])


def _names_known(cells: Cells, known_names: Collection[str]) -> bool:
    known = [folded(name) for name in known_names]
    found = [name for name in map(folded, cells) if name in known]
    if all(map(numeral, found)):  # names such as 0, 1, 2 could be values too
        return len(found) > 1 and found == known[: len(found)] and len(found) >= len(known) - 1
    return len(set(found)) >= min(2, len(cells), max(1, len(known) - 1))


def _counts_from_zero(cells: Cells) -> bool:
    """As in the header that pandas writes for columns with no names."""
    return len(cells) > 2 and [cell for cell in cells if cell] == [str(index) for index in range(_filled(cells))]


def _has_header(rows: Sequence[Cells], spec: DatasetSpec, source: str, known_names: Collection[str]) -> bool:
    """Whether the first row is unlike those below it."""
    first = rows[0]
    if known_names:
        return _names_known(first, known_names) or (_is_all_words(rows) and len(rows) > 1)
    if spec.header is not None:
        return spec.header
    if _is_all_words(rows) and _words_over_numbers(rows) > 2:
        return True
    words_recur = []
    for index, top in enumerate(first):
        below = [folded(row[index]) for row in rows[1:] if index < len(row)] if _is_word(top) else []
        if below and (folded(top) in below or 10 * len(set(below)) <= len(below)):
            words_recur.append(folded(top) in below)
        elif spec.target is not None and folded(top) == folded(spec.target) and _is_word(top):
            return True
    numbers = [each for each in map(numeral, first) if each]
    if words := _words_over_numbers(rows):
        # One mistyped number in a first row of data must not make it a header.
        mistyped = any(_is_word(cell) and cell[0].isdigit() for cell in first) or any(words_recur)
        if not (mistyped and len(numbers) >= words):
            return True
    elif (spec.target in first and not any(words_recur)) or _counts_from_zero(first):
        return True
    elif any(words_recur) or not numbers:
        return not any(words_recur) and not any(re.match(r"\d+[-/.]\d", cell) for cell in first)
    elif not words_recur:
        return False
    message = f"cannot tell whether the first row of {source} names the columns."
    raise InputError(f"{message} Set `header: true` or `header: false`.", "dataset.header")
