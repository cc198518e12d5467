"""Choose an entry's setting. Every entry has the same cap on trials, and none sees a reported seed."""

import itertools
import math
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from optbench.config.experiment import Entry, Tuning
from optbench.experiment import space
from optbench.experiment.posing import ProblemKey
from optbench.experiment.rates import best_rate, next_rates
from optbench.experiment.units import Failure, TrialResult, Trials, Unit, seed_that_matters, separate
from optbench.optimizers import OPTIMIZERS
from optbench.training.settings import Training

DEFAULT_CAP = 40
TUNING_SEEDS = (10**12, 10**12 + 1, 10**12 + 2)  # above any seed that a config may name
FINALISTS = 3
_LEAST_RATES = 16  # for each combination of an entry's listed values, under the default cap
_LEAST_POINTS = 6  # in a range, likewise
_MOST_LANES = 16


class TuningFailed(Exception):
    pass


@dataclass
class Trial:
    number: int
    stage: str
    setting: dict[str, Any]  # the searched values alone
    results: dict[int, TrialResult] = field(default_factory=dict)  # by seed


def searches_rate(entry: Entry, tuning: Tuning) -> bool:
    given = "lr" in entry.fixed or "lr" in entry.space
    return tuning.enabled and not given and OPTIMIZERS[entry.name].tuned and "lr" in OPTIMIZERS[entry.name].parameters


def _wanted_trials(entry: Entry, tuning: Tuning) -> int:
    rates, size = _LEAST_RATES if searches_rate(entry, tuning) else 1, space.size(entry.space)
    return int(size * rates) if math.isfinite(size) else max(DEFAULT_CAP, _LEAST_POINTS * rates)


def trial_cap(entries: Iterable[Entry], tuning: Tuning) -> int:
    """Unless the config sets it, the cap grows to fit the largest search: for every entry alike."""
    return tuning.trials or max(DEFAULT_CAP, *(_wanted_trials(entry, tuning) for entry in entries))


def listed_points(entry: Entry, tuning: Tuning, cap: int) -> list[dict[str, Any]]:
    """The settings to try, apart from a rate that is left to the tuner."""
    # Every listed value deserves a try, but a range must leave enough for each point's rates.
    rates = 3 if math.isfinite(space.size(entry.space)) else _LEAST_RATES
    return space.points(entry.space, max(1, cap // rates) if searches_rate(entry, tuning) else cap)


def shortfall(entry: Entry, tuning: Tuning, cap: int) -> str | None:
    """What to tell a user whose cap leaves out some of an entry's listed settings."""
    if math.isfinite(size := space.size(entry.space)) and (tried := len(listed_points(entry, tuning, cap))) < size:
        return f"tuning.trials lets {entry.label} try {tried} of its {size} listed settings. Remove it to try them all."
    return None


@dataclass
class Tuner:
    problem: ProblemKey
    rows: int
    entry: Entry
    training: Training
    tuning: Tuning
    cap: int
    trials: list[Trial] = field(default_factory=list)
    chosen: Trial | None = None

    @property
    def searched(self) -> list[str]:
        return ["lr"] * searches_rate(self.entry, self.tuning) + list(self.entry.space)

    @property
    def expected_trials(self) -> int:
        return min(self.cap, _wanted_trials(self.entry, self.tuning)) if self.searched else 0

    def search(self) -> Generator[Sequence[Unit], list[Any], dict[str, Any]]:
        """Yield units of work, take their results, and return the entry's whole setting."""
        if not self.expected_trials:
            return dict(self.entry.fixed)
        listed = listed_points(self.entry, self.tuning, self.cap)
        if searches_rate(self.entry, self.tuning):
            yield from self._search_rates(listed)
        else:
            yield from self._evaluate([self._add("grid", setting) for setting in listed])

        finalists = self._ranked()[:FINALISTS]
        if math.isfinite(self.score(finalists[0].results[TUNING_SEEDS[0]])):
            yield from self._evaluate(finalists, TUNING_SEEDS[1:])
        self.chosen = min(finalists, key=self._standing)
        return {**self.entry.fixed, **self.chosen.setting}

    def score(self, result: TrialResult) -> float:
        value = {"objective": result.objective, "validation": result.validation_loss}.get(
            self.tuning.goal, result.error
        )
        return value if math.isfinite(value) else math.inf

    def edges(self) -> list[str]:
        """The searched parameters whose chosen value is the least or the greatest of three or more."""
        flagged = []
        for name, value in self.chosen.setting.items() if self.chosen else ():
            tried = {trial.setting[name] for trial in self.trials}
            ordered = len(tried) > 2 and all(isinstance(other, int | float) for other in tried)
            if ordered and value in (min(tried), max(tried)):
                flagged.append(name)
        return flagged

    def _search_rates(self, listed: list[dict[str, Any]]) -> Generator[Sequence[Unit], list[Any], None]:
        default = OPTIMIZERS[self.entry.name].defaults["lr"]
        lines: list[list[Trial]] = [[] for _ in listed]
        while True:
            before = len(self.trials)
            for setting, line in zip(listed, lines, strict=True):
                stage, rates = next_rates(self._by_rate(line), default, self.cap // len(listed))
                line += [self._add(stage, {**setting, "lr": rate}) for rate in rates]
            if len(self.trials) == before:
                return
            yield from self._evaluate(self.trials[before:])

    def _by_rate(self, trials: Iterable[Trial]) -> dict[float, float]:
        scores: dict[float, float] = defaultdict(lambda: math.inf)
        for trial in trials:
            rate = trial.setting.get("lr", 1.0)
            scores[rate] = min(scores[rate], self.score(trial.results[TUNING_SEEDS[0]]))
        return scores

    def _ranked(self) -> list[Trial]:
        """Best first. The trials at `best_rate` lead any that tie with them."""
        by_rate = self._by_rate(self.trials)
        best = best_rate(by_rate)

        def place(trial: Trial) -> tuple[bool, float]:
            score = self.score(trial.results[TUNING_SEEDS[0]])
            return (trial.setting.get("lr", 1.0), score) != (best, by_rate[best]), score

        return sorted(self.trials, key=place)

    def _standing(self, trial: Trial) -> tuple[int, float]:
        sound = [score for score in map(self.score, trial.results.values()) if math.isfinite(score)]
        return len(trial.results) - len(sound), float(f"{np.mean(sound):.12e}") if sound else math.inf

    def _add(self, stage: str, setting: Mapping[str, Any]) -> Trial:
        self.trials.append(Trial(len(self.trials) + 1, stage, dict(setting)))
        return self.trials[-1]

    def _evaluate(
        self, trials: Sequence[Trial], seeds: Sequence[int] = TUNING_SEEDS[:1]
    ) -> Generator[Sequence[Unit], list[Any], None]:
        """Trials with the same training share their passes."""
        groups = defaultdict(list)
        for trial in trials:
            setting = {**self.entry.fixed, **trial.setting}
            parameters, training = separate(self.entry.name, setting, self.training, self.rows)
            groups[training].append((trial, parameters))

        units, owners = [], []
        for (training, members), seed in itertools.product(groups.items(), seeds):
            if seed != TUNING_SEEDS[0] and seed_that_matters(training, seed) != seed:
                continue
            for start in range(0, len(members), _MOST_LANES):
                sharing, lanes = zip(*members[start : start + _MOST_LANES], strict=True)
                units.append(Trials(self.problem, self.entry.name, lanes, training, seed))
                owners.append((sharing, seed))
        for (sharing, seed), results in zip(owners, (yield units), strict=True):
            if isinstance(results, Failure):
                raise TuningFailed(results.reason)
            for trial, result in zip(sharing, results, strict=True):
                trial.results[seed] = result
