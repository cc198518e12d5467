"""Which rows train, which validate and which test. Each function gives every row the number of its part."""

from collections.abc import Sequence

import numpy as np

from optbench.errors import InputError

PARTS = ("train", "validation", "test")
TRAIN, VALIDATION, TEST, UNUSED = range(4)
Fold = tuple[int, int]  # the k-th of K, counted from 0


def split_at_random(strata: np.ndarray, validation: float, test: float, seed: int) -> np.ndarray:
    """Every stratum is shared out in proportion and keeps a training row.

    The result depends on which rows share a stratum, never on how strata are numbered, and the test rows
    do not depend on `validation`.
    """
    members = _shuffled_strata(strata, seed)
    sizes = np.array([len(each) for each in members])
    parts = np.full(len(strata), TRAIN, dtype=np.int8)
    left = sizes.copy()
    for part, share in [(TEST, test), (VALIDATION, validation)]:
        counts = _apportion(share * sizes, left - 1)
        if share and not counts.any():
            raise _too_few(len(strata), "rows", f"to hold out {share:g} of them for {PARTS[part]}")
        for each, end, count in zip(members, left, counts, strict=True):
            parts[each[end - count : end]] = part
        left -= counts
    return parts


def split_by_group(groups: np.ndarray, strata: np.ndarray, validation: float, test: float, seed: int) -> np.ndarray:
    """Whole groups are held out, as near the shares of rows as they allow, with the strata spread evenly."""
    groups, group_strata = _group_strata(groups, strata)
    sizes = np.bincount(groups)
    place = np.empty(len(sizes))
    for each in _shuffled_strata(group_strata, seed):
        place[each] = (np.cumsum(sizes[each]) - sizes[each] / 2) / sizes[each].sum()
        place[each[0]] = 0  # so that the stratum is in training
    rank = np.argsort(np.argsort(place, kind="stable"))
    return split_in_order(rank[groups], validation, test, "groups")


def split_in_order(times: np.ndarray, validation: float, test: float, unit: str = "different times") -> np.ndarray:
    """The earliest rows train and the latest test. Rows of one time stay together."""
    shares = {TRAIN: 1 - validation - test, VALIDATION: validation, TEST: test}
    wanted = [part for part, share in shares.items() if share]
    return np.array(wanted, dtype=np.int8)[_stretches(times, [shares[part] for part in wanted], unit)]


def fold_at_random(strata: np.ndarray, groups: np.ndarray | None, fold: Fold, seed: int) -> np.ndarray:
    """Deal rows, or whole groups from the largest down, to the folds in turn, a stratum after another."""
    unit = "rows" if groups is None else "groups"
    groups, strata = (np.arange(len(strata)), strata) if groups is None else _group_strata(groups, strata)
    sizes, (index, count) = np.bincount(groups), fold
    # A stratum's only member always trains.
    members = [
        each[np.argsort(-sizes[each], kind="stable")] for each in _shuffled_strata(strata, seed) if each[1:].size
    ]
    if sum(map(len, members)) < count:
        raise _too_few(len(sizes), unit, f"for {count} folds")
    parts = np.full(len(sizes), TRAIN, dtype=np.int8)
    parts[np.concatenate(members)[index::count]] = VALIDATION
    return parts[groups]


def fold_in_order(times: np.ndarray, fold: Fold) -> np.ndarray:
    """Expanding windows: of K + 1 stretches, fold k trains on the first k + 1 and validates on the next."""
    index, count = fold
    stretch = _stretches(times, [1 / (count + 1)] * (count + 1), "different times")
    return np.select([stretch <= index, stretch == index + 1], [TRAIN, VALIDATION], UNUSED)


def _shuffled_strata(strata: np.ndarray, seed: int) -> list[np.ndarray]:
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    return sorted(np.split(by_stratum, np.flatnonzero(np.diff(strata[by_stratum])) + 1), key=lambda each: each[0])


def _apportion(quotas: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Whole numbers near the quotas and within `most`, by largest remainder."""
    counts = np.minimum(quotas.astype(int), most)
    by_remainder = np.argsort(counts - quotas, kind="stable")
    with_room = by_remainder[(counts < most)[by_remainder]]
    counts[with_room[: round(quotas.sum()) - counts.sum()]] += 1
    return counts


def _by_first_row(values: np.ndarray) -> np.ndarray:
    """Number the distinct values as they appear, so that their spelling cannot matter."""
    _, first, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def _group_strata(groups: np.ndarray, strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group as a number from 0, and each group's stratum: the rarest among its rows."""
    groups, strata = _by_first_row(groups), _by_first_row(strata)
    commonness = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    rarest = np.full(groups.max() + 1, len(commonness))
    np.minimum.at(rarest, groups, commonness[strata])
    return groups, rarest


def _stretches(times: np.ndarray, shares: Sequence[float], unit: str) -> np.ndarray:
    """Cut the rows, in order of time, into stretches near these shares. None is empty, and no time is cut."""
    _, codes, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(sizes) < len(shares):
        raise _too_few(len(sizes), unit, f"for {len(shares)} parts")
    middles = np.cumsum(sizes) - sizes / 2
    nearest = np.searchsorted(middles, np.cumsum(shares[:-1]) * len(times))
    least = np.arange(1, len(shares))
    cuts = least + np.maximum.accumulate(np.clip(nearest - least, 0, len(sizes) - len(shares)))
    return np.searchsorted(cuts, codes, side="right")


def _too_few(count: int, unit: str, purpose: str) -> InputError:
    return InputError(f"{count} {unit} are too few {purpose}. Add rows, or write `split: none`.", "dataset.split")
