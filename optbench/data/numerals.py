"""Numbers as people write them: 1,5 and 51,745.30, $12, (3) or 5%."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from optbench.data.cells import is_missing_number, is_number
from optbench.data.rows import Text
from optbench.data.spec import DatasetSpec
from optbench.data.table import Table

_DECORATED = re.compile(
    r"""(?P<open>\()?(?P<sign>[-+])?(?P<before>[$€£¥₹]|R\$)?\ ?(?P<late_sign>-)?
    (?P<digits>[.,]?\d(?:[\d.,'\ ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<minus>-)?
    (?P<after>\ ?(?:[%$€£¥元]|°[CF]?|[kmc]?[gm][²³]?|ml|ms|lbs?)|\ [^\W\d]{1,8}(?:/[^\W\d]{1,3})?)?(?(open)\))""",
    re.VERBOSE,
).fullmatch
_accounting = re.compile(r"([$€£¥₹]) ?(?:-|\((.+)\))").fullmatch  # as spreadsheets write 0 and −3: $ - and $ (3)
_SAME_SIGNS = str.maketrans("−–’", "--'")
_NOT_RAISED = re.compile("[^¹²³⁰-₉]+")  # NFKC would turn 10² into 102
# A bare number beside one of these may be on either scale: 0.05 and 5%, or 900 and 1.2 million.
is_scale = re.compile(
    r".*%|[$€£¥₹]?(?:[万萬亿億千]元?|[kKMB]|(?i:bn|mn|mln|mio|mrd|tsd|thousands?|[mb]illions?|lakhs?|crores?))"
).fullmatch
_infinity = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE).fullmatch
_GROUPED = r"[1-9]\d{0,2}(?:(?P<mark>[%s])(?:\d\d(?P=mark))*\d{3}(?:(?P=mark)\d{3})*)"
_UNDER_MARK = {
    mark: re.compile(rf"(?P<whole>{_GROUPED % marks}|\d*)(?:[{mark}](?P<part>\d*))?(?P<power>[eE].*)?").fullmatch
    for mark, marks in {".": ",' ", ",": ".' "}.items()
}


class Numeral(NamedTuple):
    """A cell's value with a decimal point and with a decimal comma; None where it cannot be read that way."""

    point: float | None
    comma: float | None
    unit: str = ""


@lru_cache(maxsize=2**12)  # the first rows are looked at many times
def numeral(cell: str) -> Numeral | None:
    if is_number(cell) and not (cell[-4:-3] == "." and len(cell) <= 8):
        return Numeral(float(cell), None if "." in cell else float(cell))
    cell = _NOT_RAISED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), cell).translate(_SAME_SIGNS)
    if cell.startswith(("'", '="')):  # a spreadsheet's ways to keep a number as it was typed
        cell = cell.strip("'=\"")
    if accounting := _accounting(re.sub(r"^- ([€£])$", r"\1-", cell)):
        unit, negative = accounting.groups()
        cell = f"({unit}{negative})" if negative else f"{unit}0"
    if _infinity(cell):
        return Numeral(np.inf, np.inf)
    if not (parts := _DECORATED(cell)):
        return None
    sign = "-" if parts["open"] or parts["late_sign"] or parts["minus"] or parts["sign"] == "-" else ""
    point, comma = (_value(sign, parts["digits"], mark) for mark in ".,")
    unit = (parts["before"] or "") + (parts["after"] or "").strip()
    return None if point is None and comma is None else Numeral(point, comma, unit)


def _value(sign: str, digits: str, decimal: str) -> float | None:
    if not (parts := _UNDER_MARK[decimal](digits)):
        return None
    whole = parts["whole"].replace(parts["mark"] or " ", "")
    return float(f"{sign}{whole}.{parts['part'] or 0}{parts['power'] or ''}")


def decimal_marks(numerals: Iterable[Numeral | None]) -> set[str]:
    """The marks that some of these numbers can only be read with."""
    return {"," if each.point is None else "." for each in numerals if each and None in (each.point, each.comma)}


def stated_decimal(spec: DatasetSpec) -> str | None:
    return spec.decimal or {",": ".", ".": ","}.get(spec.thousands or "")


def numerals_of(column: Text, thousands: str | None) -> list[Numeral | None]:
    """A numeral for each level, NaN for a missing one, and None for any other text."""
    unusual_mark = thousands if thousands and thousands not in ".," else ""
    return [
        Numeral(np.nan, np.nan) if is_missing_number(level) else numeral(level.replace(unusual_mark, ""))
        for level in column.levels
    ]


def read_numerals(
    table: Table, name: str, numerals: list[Numeral | None], spec: DatasetSpec, marks: Collection[str], advice: str
) -> np.ndarray:
    """The value of each level. `marks` are the decimal marks that other columns, or training, are known to use."""
    known = [each for each in numerals if each]
    if len(known) < len(numerals):
        raise table.fault(name, [each is None for each in numerals], f"is not a number. {advice}")
    if units := [each.unit for each in known if each.unit]:
        scaled = is_scale(units[0])
        odd = [each.unit != units[0] and bool(each.unit or (scaled and _is_nonzero(each))) for each in known]
        if any(odd):
            raise table.fault(name, odd, f'is not in "{units[0]}", as other cells are. {advice}')

    mark = stated_decimal(spec) or _settled_mark(table, name, known, marks)
    values = [each.point if mark == "." else each.comma for each in known]
    if None in values:
        fault = f'is not a number with "{mark}" as its decimal mark. Write the whole column one way'
        raise table.fault(name, [value is None for value in values], fault)
    return np.array(values, dtype=np.float64)


def _is_nonzero(each: Numeral) -> bool:
    return abs(each.point or each.comma or 0) > 0


def _settled_mark(table: Table, name: str, numerals: list[Numeral], marks: Collection[str]) -> str:
    """The column's own cells decide, then the file's other columns. Only 1.234 has a usual reading."""
    if own := decimal_marks(numerals):
        return max(own)
    two_ways = [_is_nonzero(each) and each.point != each.comma for each in numerals]
    if not any(two_ways):
        return "."
    if len(marks) == 1:
        return next(iter(marks))
    doubtful = [each for each, doubt in zip(numerals, two_ways, strict=True) if doubt]
    if not marks and table.usual_decimal and all(abs(each.point or 0) < abs(each.comma or 0) for each in doubtful):
        return table.usual_decimal
    point, comma, _ = doubtful[0]
    fault = f'is {point:g} with `decimal: "."` and {comma:g} with `decimal: ","`. Set one of them'
    raise table.fault(name, [each is doubtful[0] for each in numerals], fault, "dataset.decimal")
