"""The result in plain sentences."""

from collections.abc import Sequence

from optbench.report.overall import Record
from optbench.report.pooling import UNBUDGETED
from optbench.report.ranking import OF_OBJECTIVE, evidence
from optbench.report.selection import Selection
from optbench.report.standings import Ranking, Standing
from optbench.report.text import listed, words

_HELD_OUT = ("test_accuracy", "test_rmse", "validation_accuracy", "validation_rmse")


def held_out_metric(ranking: Ranking) -> str | None:
    """The one held-out score that stands beside the objective."""
    return next((metric for metric in _HELD_OUT if metric in ranking.measured), None)


def problem_verdict(ranking: Ranking) -> list[str]:
    """Who won and who ties; what held-out rows say; and the weightiest doubt."""
    if not ranking.contenders:
        return ["No winner: no entry supports this problem."]
    if not (winner := ranking.winner):
        return ["No winner: no entry ended soundly on every seed."]
    return list(filter(None, [_outcome(ranking, winner), _held_out(ranking, winner), _doubt(ranking, winner)]))


def overall_verdict(
    rankings: Sequence[Ranking], selections: Sequence[Selection], records: Sequence[Record]
) -> list[str]:
    sentences = [_leaders(records)] if records else []
    if len(selections) == 1:
        sentences.append(selection_verdict(selections[0]))
    elif selections:
        clear = sum(sum(each.rank == 1 for each in selection.candidates) == 1 for selection in selections)
        sentences.append(
            f"One problem predicts significantly best on {clear} of the {len(selections)} datasets compared."
            if clear
            else f"On none of the {len(selections)} datasets does one problem predict significantly best."
        )
    if not sentences:
        sentences.append(
            f"These {len(rankings)} problems share no entries or scores to compare: each table stands alone."
        )
    if lost := sum(not each.winner for each in rankings):
        sentences.append(f"There is no winner on {lost} of the {len(rankings)} problems.")
    elif single := sum(each.winner is not None and _has_one_seed(each.winner) for each in rankings):
        where = f" on {single} of the {len(rankings)} problems" * (single < len(rankings))
        sentences.append(f"With one seed{where}, differences between entries are untested.")
    return sentences


def selection_verdict(selection: Selection) -> str:
    best, *others = selection.candidates
    metric = ("cross-" * bool(selection.folds)) + words(selection.metric)
    quote = '"' * any("," in each.name for each in selection.candidates)
    lead = f"On {selection.dataset}, {quote}{best.name}{quote} (by {best.winner.entry.label}) has the best {metric}"
    if not selection.folds and _has_one_seed(best.winner):
        return f"{lead}, but one seed cannot show that this is more than chance."
    if tied := [f"{quote}{each.name}{quote}" for each in others if each.rank == 1]:
        return f"{lead}, but {listed(tied)} cannot be told apart from it."
    return f"{lead}, and no other problem shares its rank."


def _outcome(ranking: Ranking, winner: Standing) -> str:
    name, others = winner.entry.label, ranking.contenders[1:]
    on_objective = ranking.metric in OF_OBJECTIVE
    if not others:
        return f"{name} is the only entry{' that ran' * (len(ranking.standings) > 1)}" + (
            ", and it reached the optimum." if winner.at_optimum else "."
        )
    arrived = [each.entry.label for each in ranking.contenders if each.at_optimum]
    if on_objective and len(arrived) > 1:  # which of them is lowest is a matter of rounding
        tie = f"{listed(arrived)} reached the optimum, and tie"
        if not (near := [label for label in ranking.unbeaten if label not in arrived]):
            return f"{tie}."
        if _has_one_seed(winner):
            return f"{tie}; one seed cannot show that their lead is more than chance."
        return f"{tie}; {listed(near)} cannot be told apart from {name}."
    if all(each.troubles for each in others):
        return f"{name} wins as the only entry that ended soundly on every seed."
    best = "the lowest objective" if on_objective else f"the best {words(ranking.metric)}"
    if _has_one_seed(winner):
        return f"{name} has {best}, but one seed cannot show that this is more than chance."
    if ranking.unbeaten:
        return f"{name} has {best} on average, but {listed(ranking.unbeaten)} cannot be told apart from it."
    lead = f"{name} wins: it reached the optimum" if on_objective and winner.at_optimum else f"{name} wins with {best}"
    return f"{lead}, significantly ahead of every other {'sound ' * any(each.troubles for each in others)}entry."


def _held_out(ranking: Ranking, winner: Standing) -> str:
    metric = held_out_metric(ranking)
    entries = [each.entry for each in ranking.standings if not each.troubles]
    if metric is None or metric == ranking.metric or len(entries) < 2 or _has_one_seed(winner):
        return ""
    found = evidence(entries, metric)
    if found.effects is None:
        return ""
    beats, name = found.beats_with_first, winner.entry.label
    if better := [entry.label for entry, ahead in zip(entries, beats[:, 0], strict=True) if ahead]:
        return f"Yet {name} is significantly behind {listed(better)} on {words(metric)}."
    if worse := [entry.label for entry, behind in zip(entries, beats[0], strict=True) if behind]:
        return f"On {words(metric)}, {name} is significantly ahead of {listed(worse)}."
    return f"{words(metric).capitalize()} cannot tell {name} from any other sound entry."


def _doubt(ranking: Ranking, winner: Standing) -> str:
    if len({each.entry.budget for each in ranking.contenders}) > 1:
        return "The budgets differ, so this is not an even contest."
    budgeted = [each for each in ranking.contenders if each.entry.method != UNBUDGETED and not each.troubles]
    if winner.entry.method == UNBUDGETED and budgeted and not budgeted[0].at_optimum:
        return f"{winner.entry.label} ignores the budget; of those that keep to it, {budgeted[0].entry.label} is first."
    if edged := [each.entry.label for each in ranking.standings if each.edge and not each.at_optimum]:
        return f"A wider search might improve {listed(edged)}."
    if ranking.metric not in OF_OBJECTIVE:
        return ""
    return {
        "unattained": "No finite weights attain this optimum, which favours large steps.",
        "best_seen": "The optimum is not certified, so the true gaps may be larger.",
    }.get(ranking.pool.optimum.status, "")


def _leaders(records: Sequence[Record]) -> str:
    best = records[0]
    names = [each.label for each in records if (each.problems, each.mean_rank) == (best.problems, best.mean_rank)]
    lead = f"Over {best.problems} problems, {listed(names)} {'share' if len(names) > 1 else 'has'} the best mean rank"
    if any(each.problems < best.problems for each in records):
        lead += " of the entries that ran on as many"
    return f"{lead} ({best.mean_rank:.3g})."


def _has_one_seed(standing: Standing) -> bool:
    return len(standing.entry.is_sound) == 1
