"""Which rows train, which validate and which test."""

import numpy as np

from optbench.errors import InputError


def split_rows(strata: np.ndarray, validation: float, test: float, seed: int) -> list[np.ndarray]:
    """The row numbers of the three parts, each in rising order.

    Every stratum is shared out in proportion and keeps a training row. The result depends on which rows
    share a stratum, never on how strata are numbered, and the test rows do not depend on `validation`.
    """
    total = len(strata)
    shuffled = np.random.default_rng(seed).permutation(total)
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    groups = np.split(by_stratum, np.flatnonzero(np.diff(strata[by_stratum])) + 1)
    groups.sort(key=lambda group: group[0])
    sizes = np.array([len(group) for group in groups])

    part_of_row = np.zeros(total, dtype=np.int8)
    left = sizes.copy()
    for part, name, share in [(2, "test", test), (1, "validation", validation)]:
        counts = _apportion(share * sizes, left - 1)
        if share and not counts.any():
            raise InputError(
                f"{total} rows are too few to hold out {share:g} of them for {name}. Add rows, or write `split: none`.",
                "dataset.split",
            )
        for group, end, count in zip(groups, left, counts, strict=True):
            part_of_row[group[end - count : end]] = part
        left -= counts
    return [np.flatnonzero(part_of_row == part) for part in range(3)]


def _apportion(quotas: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Whole numbers near the quotas and within `most`, by largest remainder."""
    counts = np.minimum(quotas.astype(int), most)
    by_remainder = np.argsort(counts - quotas, kind="stable")
    with_room = by_remainder[(counts < most)[by_remainder]]
    counts[with_room[: round(quotas.sum()) - counts.sum()]] += 1
    return counts
