"""What `optbench run --dry-run` prints."""

from optbench.cli.console import out
from optbench.experiment.planning import Layout

_MOST_LINES = 40


def print_plan(layout: Layout) -> None:
    experiment = layout.experiment
    sizes = len(experiment.problems), len(experiment.entries), len(experiment.seeds)
    tuned = [contest.tuner for contest in layout.contests[: sizes[1]]]
    problems = [
        f"{spec.label}: {len(layout.posed[spec.label].dataset.train.y):,} training rows, {spec.loss_label} loss, "
        f"l2 {layout.posed[spec.label].key.l2:.4g}, {spec.training.epochs:,} epochs"
        for spec in experiment.problems[:_MOST_LINES]
    ]
    entries = [
        f"{tuner.entry.label}: " + (f"tunes {', '.join(tuner.searched)}" if tuner.searched else "not tuned")
        for tuner in tuned[:_MOST_LINES]
    ]
    for heading, lines, size in (("Problems", problems, sizes[0]), ("Entries", entries, sizes[1])):
        more = [f"and {size - len(lines):,} more"] * (size > len(lines))
        out.print("\n  ".join([f"{heading}:", *lines, *more]), soft_wrap=True)
    trials = sum(contest.tuner.expected_trials for contest in layout.contests)
    out.print(
        "{:,} × {:,} × {:,} (problems × entries × seeds)".format(*sizes)
        + f" = {sizes[0] * sizes[1] * sizes[2]:,} runs"
        + (f", after about {trials:,} tuning trials (at most {layout.cap} an entry)." if trials else "."),
        soft_wrap=True,
    )
