"""One look per optimizer, the same in every figure."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from optbench.optimizers import OPTIMIZERS
from optbench.report.charts import Style

# Okabe and Ito's colour-blind-safe palette without its faint yellow, with a grey and Tol's wine and indigo.
COLOURS = (
    *("#000000", "#808080", "#0072b2", "#e69f00", "#009e73"),
    *("#cc79a7", "#56b4e9", "#882255", "#d55e00", "#332288"),
)
DASHES: tuple[tuple[float, ...], ...] = ((), (4, 1.6), (1, 1.3), (5, 1.3, 1, 1.3), (5, 1.3, 1, 1.3, 1, 1.3))
# These get the solid lines.
_MOST_COMPARED = ("gd", "subgradient", "sgd", "momentum", "nesterov", "adagrad", "adadelta", "rmsprop", "adam")
MARKERS = ("square", "triangle-up", "diamond", "triangle-down", "cross", "x", "star", "circle")


def nth_style(n: int) -> Style:
    turn, colour = divmod(n, len(COLOURS))
    return Style(COLOURS[colour], DASHES[turn % len(DASHES)])


def optimizer_style(method: str) -> Style:
    """By its place in the catalog. A plugin's stored results may outlive it, and go by their name."""
    names = list(dict.fromkeys([*_MOST_COMPARED, *OPTIMIZERS]))
    return nth_style(names.index(method) if method in names else zlib.crc32(method.encode()))


def entry_styles(methods: Sequence[str]) -> list[Style]:
    """A style for each entry of a problem. Entries of one optimizer are told apart by markers."""
    seen: Counter[Style] = Counter()
    styles = []
    for style in map(optimizer_style, methods):
        styles.append(replace(style, marker=MARKERS[(seen[style] - 1) % len(MARKERS)]) if seen[style] else style)
        seen[style] += 1
    return styles
