"""Points of an entry's search space, apart from a rate that is left to the tuner."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from optbench.config.experiment import LogRange

Space = Mapping[str, tuple[Any, ...] | LogRange]


def size(space: Space) -> float:
    return math.prod(math.inf if isinstance(values, LogRange) else len(values) for values in space.values())


def points(space: Space, most: int) -> list[dict[str, Any]]:
    """Every combination if there are at most `most`; else that many, spread evenly by a seeded Halton sequence."""
    if size(space) <= most:
        lists = [values for values in space.values() if not isinstance(values, LogRange)]
        return [dict(zip(space, picks, strict=True)) for picks in itertools.product(*lists)]

    from scipy.stats import qmc

    cube = qmc.Halton(len(space), seed=np.random.default_rng(0)).random(4 * most)
    distinct = dict.fromkeys(tuple(map(_pick, space.values(), place)) for place in cube)
    return [dict(zip(space, picks, strict=True)) for picks in itertools.islice(distinct, most)]


def _pick(values: tuple[Any, ...] | LogRange, place: float) -> Any:
    if not isinstance(values, LogRange):
        return values[int(place * len(values))]
    value = values.low * (values.high / values.low) ** place
    return min(max(round(value) if values.whole else float(f"{value:.2e}"), values.low), values.high)
