"""How each entry did over all the problems."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from optbench.report.profile import Profile, profile
from optbench.report.standings import Ranking


@dataclass(frozen=True)
class Record:
    label: str
    mean_rank: float
    problems: int  # on which it had a rival
    firsts: int  # where it has rank 1, alone or not
    wins: int


def records(rankings: Sequence[Ranking]) -> list[Record]:
    """The best first, but those that ran on more problems before the others. Empty if there is nothing to sum up."""
    results = defaultdict(list)
    for ranking in rankings:
        if len(contenders := ranking.contenders) < 2:
            continue
        for each in contenders:
            # To diverge on every seed is to come last, not to be excused.
            rank = each.rank or len(contenders)
            results[each.entry.label].append((rank, rank == 1 and not each.troubles, each is ranking.winner))
    found = []
    for label, rows in results.items():
        ranks, firsts, wins = zip(*rows, strict=True)
        found.append(Record(label, fmean(ranks), len(rows), sum(firsts), sum(wins)))
    if all(each.problems < 2 for each in found):
        return []
    return sorted(found, key=lambda each: (-each.problems, each.mean_rank, -each.wins))


def performance_profile(rankings: Sequence[Ranking]) -> Profile | None:
    # Where the start is already optimal, as for the perceptron, there is nothing to reach.
    races = [
        each
        for each in rankings
        if each.pool.has_gaps and each.pool.span > each.pool.floor and len(each.contenders) > 1
    ]
    methods = {entry.label: entry.method for each in races for entry in each.pool.entries if entry.is_supported}
    return profile([{each.entry.label: each.arrivals for each in race.contenders} for race in races], methods)
