"""Gather the runs of each problem from one or more experiments."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from optbench.report.grouping import Source
from optbench.results.tables import Problem, Results

SOUND = ("finished", "converged")
UNBUDGETED = "exact"  # the one method that ignores the budget
REACHED = 1e-9  # the relative gap at which a run has reached the optimum
_ROUNDING = 1e-14  # of an objective, relative to its size

Member = tuple[Source, Problem]


@dataclass(frozen=True)
class Optimum:
    value: float  # NaN if nothing was solved and no run ended
    lower_bound: float  # NaN if there is none
    status: str  # certified, unattained or best_seen
    note: str


@dataclass(frozen=True, eq=False)
class Entry:
    """One optimizer entry's runs on one problem. Its gaps are measured from its pool's optimum."""

    label: str  # unique in its pool
    budget: int  # in epochs
    source: Source
    key: tuple[str, str]  # its problem and label, as its own experiment names them
    optimum: float

    @property
    def experiment(self) -> str:
        return self.source.name

    @property
    def method(self) -> str:
        return str(self.cells("method")[0])

    def cells(self, name: str) -> np.ndarray:
        """A column of `metrics`, with a cell for each seed."""
        return self.source.metrics.column(name)[self._rows]

    def values(self, name: str) -> np.ndarray:
        """A numeric column of `metrics`, for the runs that reached their end."""
        if name == "gap":
            return np.maximum(self.values("objective") - self.optimum, 0)
        return self.source.metrics.numbers(name, self._sound_rows)

    def effects(self, score: str) -> np.ndarray | None:
        """How much each group of held-out rows moves its mean score."""
        return self.source.influences.get((*self.key, score))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Its rows of `metrics`, one a seed."""
        return self._with_gaps(self.source.metrics.frame.iloc[self._rows]).assign(optimum=self.optimum)

    @property
    def sound(self) -> pd.DataFrame:
        """The runs that reached their end."""
        return self.runs[self.is_sound]

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Its runs' rows of `curves`."""
        curves = self.source.curves
        return self._with_gaps(curves.frame.iloc[np.concatenate([curves.rows(run) for run in self.cells("run")])])

    @property
    def trials(self) -> pd.DataFrame:
        """Its rows of `trials`."""
        return self.source.trials.frame.iloc[self.source.trials.rows(self.key)]

    @cached_property
    def is_sound(self) -> np.ndarray:
        return np.array([status in SOUND for status in self.cells("status")])

    @cached_property
    def is_supported(self) -> bool:
        return any(status != "unsupported" for status in self.cells("status"))

    @cached_property
    def caveats(self) -> list[str]:
        """What sets its sound runs apart, as in "minimises another objective"."""
        notes = [note for note in self.cells("note")[self.is_sound] if isinstance(note, str) and note]
        if self.method == UNBUDGETED and self.is_sound.any() and not any("budget" in note for note in notes):
            notes.append("ignores the budget")
        return list(dict.fromkeys(part for note in notes for part in note.split("; ")))

    @property
    def mishaps(self) -> list[str]:
        """What became of the other runs, as in "2 of 3 diverged"."""
        counts = Counter(self.cells("status")[~self.is_sound])
        seeds = len(self._rows)
        return [status if n == seeds else f"{n} of {seeds} {status}" for status, n in counts.items()]

    def above(self, start: float) -> int:
        """How many runs ended worse than they began, beyond rounding."""
        return int(np.count_nonzero(self.values("objective") > start + 1e-12 * abs(start)))

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.source.metrics.rows(self.key)

    @cached_property
    def _sound_rows(self) -> np.ndarray:
        return self._rows[self.is_sound]

    def _with_gaps(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(gap=np.maximum(frame["objective"].to_numpy(float) - self.optimum, 0))


@dataclass(frozen=True)
class Pool:
    """A problem, and every entry that can be compared on it."""

    title: str  # unique among the pools
    problem: Problem
    entries: list[Entry]
    optimum: Optimum  # the tightest that any of the joined experiments knows
    references: dict[str, dict[str, Any]]  # the scores of "optimum" and "constant"

    @property
    def has_gaps(self) -> bool:
        """Not for the perceptron: zero weights minimise its loss, so it goes by accuracy."""
        return not self.problem.goal.endswith("_accuracy")

    @property
    def ceiling(self) -> float:
        """A run that ends above this objective has done harm."""
        return self.problem.start if self.has_gaps else math.inf

    @property
    def machines(self) -> int:
        """How many machines measured its seconds."""
        cells = {cell for entry in self.entries for cell in entry.cells("machine")[entry.is_sound]}
        return sum(bool(pd.notna(cell)) and cell != "" for cell in cells)

    @property
    def span(self) -> float:
        """The gap at the start, by which a relative gap is divided."""
        return max(self.problem.start - self.optimum.value, 0.0)

    @property
    def floor(self) -> float:
        """The gap below which a run has reached the optimum. Always positive, so that it has a logarithm."""
        optimum = self.optimum
        # Where the optimum is not proven, the distance to the bound is ignorance, not precision.
        width = 0.0 if optimum.status == "best_seen" else optimum.value - optimum.lower_bound
        limits = (REACHED * self.span, width, _ROUNDING * abs(self.problem.start), 1e-300)
        return max(limit for limit in limits if math.isfinite(limit))


def pool(results: Sequence[Results]) -> list[Pool]:
    """Join problems of different experiments where their content is the same, whatever their names."""
    names = distinct([each.name for each in results], [str(each.folder) for each in results])
    groups: dict[Hashable, list[Member]] = defaultdict(list)
    by_digest: dict[str, list[Member]] = defaultdict(list)
    for name, experiment in zip(names, results, strict=True):
        source = Source(name, experiment)
        seen: Counter[Hashable] = Counter()
        for problem in experiment.problems:
            # The digest leaves out the training settings, but an experiment that lists several
            # of them has asked for a table each.
            training = sorted(item for item in problem.varied.items() if item[0].startswith("training"))
            key = (problem.digest, problem.goal, repr(training))
            groups[key, seen[key]].append((source, problem))
            by_digest[problem.digest].append((source, problem))
            seen[key] += 1
    optima = {digest: _optimum(members) for digest, members in by_digest.items()}
    firsts = [members[0] for members in groups.values()]
    titles = distinct([problem.label for _, problem in firsts], [source.name for source, _ in firsts])
    return [
        _pool(title, members, optima[members[0][1].digest])
        for title, members in zip(titles, groups.values(), strict=True)
    ]


def distinct(names: Sequence[str], origins: Sequence[str]) -> list[str]:
    """Add its origin to each name that occurs more than once."""
    counts = Counter(names)
    return [f"{name} ({origin})" if counts[name] > 1 else name for name, origin in zip(names, origins, strict=True)]


def _pool(title: str, members: Sequence[Member], optimum: Optimum) -> Pool:
    found = [(source, problem, label) for source, problem in members for label in source.labels.get(problem.label, ())]
    labels = distinct([label for _, _, label in found], [source.name for source, _, _ in found])
    entries = [
        Entry(unique, problem.epochs, source, (problem.label, label), optimum.value)
        for unique, (source, problem, label) in zip(labels, found, strict=True)
    ]
    rows = [row for source, problem in members for row in source.references.records(problem.label)]
    references = {row["reference"]: row for row in sorted(rows, key=lambda row: -row["objective"])}  # the least stays
    return Pool(title, members[0][1], entries, optimum, references)


def _optimum(members: Sequence[Member]) -> Optimum:
    stored = [row for source, problem in members for row in source.optima.records(problem.label)]
    proven = [row for row in stored if row["status"] != "best_seen"]
    values = [row["optimum"] for row in stored]
    if not proven:
        for source, problem in members:
            for label in source.labels.get(problem.label, ()):
                values += list(source.metrics.numbers("objective", source.metrics.rows((problem.label, label))))
    value = min(filter(math.isfinite, values), default=math.nan)
    bound = max(filter(math.isfinite, (row["lower_bound"] for row in stored)), default=math.nan)
    best = min(proven or stored, key=lambda row: row["optimum"], default={"status": "best_seen", "note": ""})
    note = best["note"] if isinstance(best["note"], str) else ""
    return Optimum(float(value), float(min(bound, value)), best["status"], note)
