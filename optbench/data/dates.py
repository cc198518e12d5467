"""Dates and times of day, as days since 1970."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from optbench.data.cells import is_missing_number
from optbench.data.rows import Text
from optbench.data.table import Table

# How each month begins: in English, then in German, French, Spanish, Italian, Portuguese and Dutch.
_BEGINNINGS = (
    "jan jän ene gen, feb fév fev, mar mär mrz maa mrt, apr avr abr, may mai mag mei, jun juin giu, jul juil lug, "
    "aug aoû ago, sep set, oct okt ott out, nov, dec dez déc dic"
)
_MONTHS = {name: number for number, names in enumerate(_BEGINNINGS.split(","), 1) for name in names.split()}
_ENGLISH = f"(?P<month>{'|'.join(names.split()[0] for names in _BEGINNINGS.split(','))})"
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-zäéûç]*\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?P<hour>[01]?\d|2[0-4])[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-6]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt|(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?"
)
_DAYS = [
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    r"(?P<year>(?:19|20)\d\d)[-/年](?P<month>0\d|1[0-2]|\d(?=月))月?",
    rf"(?P<day>\d\d?)(?P<mark>[-/]|\.(?=\d\d\.|\d\.\d{{4}}))(?P<month>\d\d?)(?P=mark){_YEAR}",
    rf"(?:[a-z]+, )?(?P<day>\d\d?)\.?[- /]?(?:de )?{_MONTH_NAME}[-,/ ]*(?:de )?{_YEAR}",
    rf"(?:[a-z]+, )?{_ENGLISH}[a-z]*\.?[- ](?:(?P<day>\d\d?)(?:st|nd|rd|th)?,? )?(?P<year>\d{{4}})",
    rf"{_ENGLISH}-(?P<year>\d\d)",  # a spreadsheet's way to show a month
    r"(?P<month>0\d|1[0-2]|\d(?=/))[-/](?P<year>(?:19|20)\d\d)",
]
_DATE_FORMS = [re.compile(rf"{day}(?:(?:t|,? ){_TIME})?", re.IGNORECASE) for day in _DAYS]
_TIME_FORMS = [re.compile(rf"(?=\d+(?::|\.\d+\.)){_TIME}", re.IGNORECASE)]
_EPOCH = date(1970, 1, 1).toordinal()
_Parts = dict[str, str | None]


def _moments(cells: Sequence[str]) -> np.ndarray:
    """Each cell with the day first and with the month first. 10.11.12 is a time if more cells are times than dates."""

    def read(cell: str, forms: list[re.Pattern[str]]) -> tuple[float, float]:
        found = (_both_orders(match.groupdict()) for form in forms if (match := form.fullmatch(cell)))
        return next(found, (np.nan, np.nan))

    readings = (np.array([read(cell, forms) for cell in cells]).reshape(-1, 2) for forms in (_DATE_FORMS, _TIME_FORMS))
    return max(readings, key=_count_read)


def _count_read(moments: np.ndarray) -> int:
    return int(np.isfinite(moments).any(axis=1).sum())


def holds_dates(column: Text) -> bool:
    """Whether most of the different cells are dates or times of day."""
    sample = [level for level in column.levels[:: len(column.levels) // 200 + 1] if not is_missing_number(level)]
    return 2 * _count_read(_moments(sample)) > len(sample)


def read_dates(table: Table, name: str, column: Text, order: int | None) -> tuple[np.ndarray, int | None]:
    """Each row's days since 1970, or NaN; and 0 if the day comes first, 1 if the month does, or None.

    The whole column settles the order. If it does not, `order` does.
    """
    advice = "Write dates like 2024-01-31"
    filled = np.array([not is_missing_number(level) for level in column.levels])
    days = _moments(column.levels)
    unread = np.isnan(days) & filled[:, None]
    if unread.all(axis=1).any():
        raise table.fault(name, unread.all(axis=1).tolist(), f"is not a date. {advice}")
    if unread.any(axis=0).all():
        raise table.fault(
            name, unread[:, 0].tolist(), f"has the month first, but other cells have the day first. {advice}"
        )
    if unread.any():
        order = int(unread[:, 0].any())
    if order is None and (differ := filled & (days[:, 0] != days[:, 1])).any():
        raise table.fault(name, differ.tolist(), f"may have the day or the month first. {advice}")
    return days[column.codes, order or 0], order


def _both_orders(parts: _Parts) -> tuple[float, float]:
    """The moment if the day comes first, and if the month does. Dotted dates always have the day first."""
    time = _part_of_day(parts)
    if not (year := parts.get("year")):
        return time, time
    month, day = str(parts["month"]).lower(), int(parts.get("day") or 1)
    month_number = int(month) if month.isdigit() else _MONTHS.get(month, 0)
    as_written = _day_number(year, month_number, day) + time
    return as_written, _day_number(year, day, month_number) + time if parts.get("mark") in ("-", "/") else as_written


def _day_number(year: str, month: int, day: int) -> float:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as in POSIX
    try:
        return date(century + int(year), month, day).toordinal() - _EPOCH
    except ValueError:
        return np.nan


def _part_of_day(parts: _Parts) -> float:
    hour, minute, second, zone, zone_minute = (
        float(parts[key] or 0) for key in ("hour", "minute", "second", "zone", "zone_minute")
    )
    if half := parts["half"]:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    return float((hour - zone) * 3600 + (minute - np.copysign(zone_minute, zone)) * 60 + second) / 86400
