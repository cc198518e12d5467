"""One problem's entries, ranked."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from optbench.report.effort import Arrival, arrivals, good_rates
from optbench.report.pooling import Entry, Pool
from optbench.report.ranking import METRIC_OF_GOAL, METRIC_SIGNS, evidence, evidence_for_rank, is_held_out, places, tier
from optbench.report.statistics import Estimate
from optbench.results.tables import Problem


@dataclass(frozen=True)
class Standing:
    """How one entry did. Estimates are over the seeds that reached their end."""

    entry: Entry
    rank: int | None
    lr: float  # NaN for a method that has no rate
    estimates: dict[str, Estimate]  # by metric, and "seconds"
    troubles: list[str]  # such as "2 of 3 diverged"; an entry that has any cannot win
    note: str  # the troubles with their cause and advice, and any doubt about the tuning
    arrivals: dict[str, Arrival]  # by relative gap
    good_rates: tuple[float, float]
    edge: str  # the tuned parameters whose best value lay at the edge of the search
    at_optimum: bool  # on every seed


@dataclass(frozen=True)
class Ranking:
    """One problem's entries, the best first."""

    pool: Pool
    metric: str
    measured: list[str]  # the metrics that this problem has
    standings: list[Standing]
    remarks: list[str]  # what a reader must know before trusting the ranks
    unbeaten: list[str]  # the other sound entries that the first is not significantly better than

    @property
    def title(self) -> str:
        return self.pool.title

    @property
    def problem(self) -> Problem:
        return self.pool.problem

    @property
    def contenders(self) -> list[Standing]:
        """Without the entries that do not support the problem."""
        return [each for each in self.standings if each.entry.is_supported]

    @property
    def winner(self) -> Standing | None:
        best = self.standings[0]
        return best if best.rank and not best.troubles else None


def measured_metrics(pooled: Pool) -> list[str]:
    names = [name for name in METRIC_SIGNS if pooled.has_gaps or name != "gap"]
    return [name for name in names if any(np.isfinite(each.values(name)).any() for each in pooled.entries)]


def rank_entries(pooled: Pool, measured: list[str], asked: str | None) -> Ranking:
    problem, entries = pooled.problem, pooled.entries
    usable = asked in measured and (pooled.has_gaps or asked != "objective")
    metric = asked if asked and usable else METRIC_OF_GOAL.get(problem.goal, problem.goal)
    columns = {name: evidence(entries, name).estimates for name in [*measured, "seconds"]}
    decisive = evidence_for_rank(pooled, metric)
    order = places(decisive, [tier(entry, pooled.ceiling) for entry in entries])
    standings = [
        _standing(entries[i], rank, {name: column[i] for name, column in columns.items()}, pooled) for i, rank in order
    ]
    beaten = decisive.beats[order[0][0]]
    rivals = zip(order[1:], standings[1:], strict=True)
    unbeaten = [each.entry.label for (i, rank), each in rivals if rank and not each.troubles and not beaten[i]]
    remarks = [f"This problem cannot be ranked by {asked}."] if asked not in (None, metric) else []
    remarks += cautions(entries, metric, decisive.effects is None and metric in measured)
    if pooled.machines > 1:
        remarks.append(f"The times come from {pooled.machines} machines, and cannot be compared.")
    return Ranking(pooled, metric, measured, standings, remarks, unbeaten)


def cautions(entries: Iterable[Entry], metric: str, lacks_effects: bool) -> list[str]:
    """What makes a ranking of these entries less than fair."""
    remarks = []
    if metric.startswith("test_"):
        remarks.append("Test rows chose this order, so the best test score is optimistic.")
    if lacks_effects and is_held_out(metric):
        remarks.append("The noise of the held-out rows is not stored, so only the seeds' noise counts.")
    return remarks + differing_budgets(entries)


def differing_budgets(entries: Iterable[Entry]) -> list[str]:
    budgets = {entry.budget: entry.experiment for entry in entries if entry.is_supported}
    named = len(set(budgets.values())) > 1
    listed = ", ".join(f"{epochs} epochs" + f" in {name}" * named for epochs, name in budgets.items())
    return [f"Budgets differ: {listed}."] if len(budgets) > 1 else []


def _standing(entry: Entry, rank: int | None, estimates: dict[str, Estimate], pooled: Pool) -> Standing:
    troubles = entry.mishaps
    cause, edge = _first_text(entry.cells("note")[~entry.is_sound]), _first_text(entry.cells("edge"))
    if above := entry.above(pooled.ceiling):
        troubles.append(f"{above} of {len(entry.is_sound)} ended above the starting objective")
    sentences = [", ".join(troubles), cause, edge and f"The best {edge} lay at the edge of the search"]
    proven = pooled.has_gaps and pooled.optimum.status != "best_seen"
    at_optimum = proven and not troubles and bool((entry.values("gap") <= pooled.floor).all())
    if proven and not (troubles or at_optimum) and _never_moved(entry, pooled):
        sentences.append("Ended where it began. Raise training.epochs, so that a step fits in the budget")
    if cause.casefold().startswith(sentences[0]):
        del sentences[0]  # the cause says it already
    return Standing(
        entry=entry,
        rank=rank,
        lr=float(entry.cells("lr")[0]) or np.nan,  # 0 from a solver that has yet to find its step
        estimates=estimates,
        troubles=troubles,
        note=". ".join(sentence.rstrip(".") for sentence in sentences if sentence),
        arrivals=arrivals(entry, pooled),
        good_rates=good_rates(entry, pooled),
        edge=edge,
        at_optimum=at_optimum,
    )


def _never_moved(entry: Entry, pooled: Pool) -> bool:
    return bool(np.allclose(entry.values("objective"), pooled.problem.start, rtol=1e-13, atol=0))


def _first_text(cells: np.ndarray) -> str:
    return next((cell for cell in cells if isinstance(cell, str) and cell), "")
