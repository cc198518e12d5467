"""Which of the stored models predicts."""

from optbench.errors import InputError, suggestion
from optbench.report.comparison import compare
from optbench.report.pooling import SOUND
from optbench.report.selection import choice
from optbench.results.tables import Results


def chosen_run(results: Results, asked: str | None) -> str:
    """The run asked for; or else the winner, as trained again on all rows if it was."""
    refits: dict[str, str] = results.provenance.get("refit", {})
    if asked is None:
        return refits.get(winner := _winning_run(results), winner)
    return asked if asked in refits.values() else _checked_run(results, asked)


def _winning_run(results: Results) -> str:
    comparison = compare([results])
    winners = [choice(ranking.winner) for ranking in comparison.rankings if ranking.winner]
    if not winners:
        raise InputError("these results have no winner: no entry ended soundly on every seed. Name a run with --run.")
    datasets = {each.label: each.dataset_digest for each in results.problems}
    several = len(set(datasets.values())) > 1
    if not several and len(comparison.choices) == 1:
        return comparison.choices[0].run
    decided = {datasets[each.problem] for each in comparison.choices}
    best = comparison.choices + [each for each in winners if datasets[each.problem] not in decided]
    cause = "several datasets" if several else "several problems, and no validation score to choose by"
    listed = "".join(f"\n  --run {each.run}  ({each.problem})" for each in best[:40])
    raise InputError(f"these results hold {cause}. Name a run, such as one of these winners:{listed}")


def _checked_run(results: Results, run: str) -> str:
    statuses = dict(zip(results.metrics["run"], results.metrics["status"], strict=True))
    if run not in statuses:
        raise InputError(f'--run: there is no run "{run}". {suggestion(run, statuses)}')
    if statuses[run] not in SOUND:
        raise InputError(f'--run: "{run}" has no model, since its status is {statuses[run]}. Choose another.')
    return run
