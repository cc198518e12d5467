"""Numbers that stand for a missing value, such as -999."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

_NINES = re.compile(r"-9{2,}(?:\.9+)?|9{3,}(?:\.9+)?|-32768|-32767").fullmatch
_ROUND = re.compile(r"-[1-9]0{2,}|-[78]{3,}").fullmatch


@dataclass(frozen=True)
class Marker:
    text: str
    columns: tuple[str, ...]  # those where it stands apart from the other values
    cells: int
    is_sure: bool  # `missing` applies to every column, so a marker in doubt is only suggested


def find_markers(columns: Mapping[str, np.ndarray]) -> list[Marker]:
    apart: dict[str, list[str]] = {}
    for name, column in columns.items():
        for extreme in (np.fmin.reduce(column), np.fmax.reduce(column)):
            text = repr(float(extreme)).removesuffix(".0")
            if (_NINES(text) or _ROUND(text)) and _stands_apart(extreme, column):
                apart.setdefault(text, []).append(name)
    markers = []
    for text, names in apart.items():
        counts = {name: int((column == float(text)).sum()) for name, column in columns.items()}
        cells = sum(counts[name] for name in names)
        # A large positive number may be a cap, and a lone round one a refund.
        is_typical = text.startswith("-") and bool(_NINES(text) or len(names) > 1)
        if _NINES(text) or cells > 1:
            markers.append(Marker(text, tuple(names), cells, is_typical and cells == sum(counts.values())))
    return markers


def _stands_apart(extreme: float, column: np.ndarray) -> bool:
    rest = column[(column != extreme) & ~np.isnan(column)]
    if not len(rest) or (spread := np.ptp(rest)) == 0:
        return False
    if extreme > 0:
        return bool(extreme - rest.max() > 2 * spread)
    is_only_negative = rest.min() >= 0 and (column == extreme).sum() > 1
    return bool(is_only_negative or rest.min() - extreme > spread)
