"""Numbers as the cells of a table."""

import math
from collections.abc import Sequence

from optbench.report.statistics import Estimate

ABSENT = "-"
_FEWEST_DIGITS, _MOST_DIGITS = 4, 7


def number(value: float, form: str = ".3g") -> str:
    return ABSENT if math.isnan(value) else format(value, form).replace("e-0", "e-").replace("e+0", "e+").rstrip(".")


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return ABSENT
    value, unit = (seconds, "s") if seconds >= 1 else (seconds * 1e3, "ms")
    return f"{value:.{0 if value >= 100 else 1 if value >= 1 else 2}f} {unit}"


def score_cells(estimates: Sequence[Estimate], intervals: bool) -> list[str]:
    """With intervals come the digits that justify the order of the means."""
    digits = _digits_to_tell_apart(estimates) if intervals else _FEWEST_DIGITS
    return _aligned(
        [(number(e.mean, f"#.{digits}g"), _two_digits(_beyond_rounding(e)) if intervals else "") for e in estimates]
    )


def gap_cells(estimates: Sequence[Estimate], floor: float, intervals: bool) -> list[str]:
    """A gap below the floor is known only to be small."""

    def parts(found: Estimate) -> tuple[str, str]:
        if found.mean <= floor:
            return f"< {number(floor, '.1e')}" if found.mean else "0", ""
        return number(found.mean, ".2e"), number(found.margin, ".1e") if intervals and found.margin > 0 else ""

    return _aligned(list(map(parts, estimates)))


def _aligned(pairs: Sequence[tuple[str, str]]) -> list[str]:
    margins = [margin and f" ± {margin}" for _, margin in pairs]
    width = max(map(len, margins), default=0)
    return [mean + margin.ljust(width) for (mean, _), margin in zip(pairs, margins, strict=True)]


def _digits_to_tell_apart(estimates: Sequence[Estimate]) -> int:
    """The fewest significant digits at which means that differ look different; but none that noise drowns."""
    if any(each.margin > 1e-3 * abs(each.mean) for each in estimates):
        return _FEWEST_DIGITS

    def distinct(digits: int) -> int:
        return len({f"{each.mean:.{digits}g}" for each in estimates})

    return next(n for n in range(_FEWEST_DIGITS, _MOST_DIGITS + 1) if distinct(n) >= distinct(_MOST_DIGITS))


def _beyond_rounding(found: Estimate) -> float:
    return 0.0 if found.margin < 1e-13 * abs(found.mean) else found.margin


def _two_digits(margin: float) -> str:
    """Written out like the mean beside it, unless that takes too many zeros."""
    if 1e-5 <= margin < 1e4:
        return f"{margin:.{max(0, 1 - math.floor(math.log10(margin)))}f}"
    return "" if math.isnan(margin) else number(margin, ".2g")
