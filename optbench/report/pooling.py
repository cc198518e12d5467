"""Gather the runs of each problem from one or more experiments."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import pandas as pd

from optbench.results.tables import Problem, Results

SOUND = ("finished", "converged")


@dataclass(frozen=True)
class Entry:
    """One optimizer entry's runs on one problem."""

    label: str  # unique in its pool
    experiment: str
    budget: int  # in epochs
    runs: pd.DataFrame  # its rows of `metrics`, one a seed
    curves: pd.DataFrame  # of its whole experiment

    @property
    def method(self) -> str:
        return str(self.runs["method"].iloc[0])

    @property
    def sound(self) -> pd.DataFrame:
        """The runs that reached their end."""
        return self.runs[self.runs["status"].isin(SOUND)]

    @property
    def mishaps(self) -> list[str]:
        """What became of the other runs, as in "2 of 3 diverged"."""
        counts = Counter(status for status in self.runs["status"] if status not in SOUND)
        seeds = len(self.runs)
        return [status if n == seeds else f"{n} of {seeds} {status}" for status, n in counts.items()]

    def above(self, start: float) -> int:
        """How many runs ended worse than they began, beyond rounding."""
        return int((self.sound["objective"] > start + 1e-12 * abs(start)).sum())


@dataclass(frozen=True)
class Pool:
    """A problem, and every entry that can be compared on it."""

    title: str  # unique among the pools
    problem: Problem
    entries: list[Entry]


def pool(results: Sequence[Results]) -> list[Pool]:
    """Join problems of different experiments where their content is the same, whatever their names."""
    names = _distinct([each.name for each in results], [str(each.folder) for each in results])
    groups: dict[Hashable, list[tuple[str, Results, Problem]]] = defaultdict(list)
    for name, experiment in zip(names, results, strict=True):
        seen: Counter[Hashable] = Counter()
        for problem in experiment.problems:
            # The digest leaves out the training settings, but an experiment that lists several
            # of them has asked for a table each.
            training = sorted(item for item in problem.varied.items() if item[0].startswith("training"))
            key = (problem.digest, problem.goal, repr(training))
            groups[key, seen[key]].append((name, experiment, problem))
            seen[key] += 1
    firsts = [members[0] for members in groups.values()]
    titles = _distinct([problem.label for _, _, problem in firsts], [name for name, _, _ in firsts])
    return [
        Pool(title, members[0][2], _entries(members)) for title, members in zip(titles, groups.values(), strict=True)
    ]


def _entries(members: Sequence[tuple[str, Results, Problem]]) -> list[Entry]:
    found = [
        (str(label), name, problem.epochs, runs, experiment.curves)
        for name, experiment, problem in members
        for label, runs in experiment.metrics[experiment.metrics["problem"] == problem.label].groupby(
            "optimizer", sort=False
        )
    ]
    labels = _distinct([each[0] for each in found], [each[1] for each in found])
    return [Entry(label, *each[1:]) for label, each in zip(labels, found, strict=True)]


def _distinct(names: Sequence[str], origins: Sequence[str]) -> list[str]:
    """Add its origin to each name that occurs more than once."""
    counts = Counter(names)
    return [f"{name} ({origin})" if counts[name] > 1 else name for name, origin in zip(names, origins, strict=True)]
