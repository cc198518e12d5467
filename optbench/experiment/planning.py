"""Load an experiment's data and lay out its work. Every mistake in the input shows here, before any training."""

from dataclasses import dataclass

from optbench.config.experiment import Experiment, ProblemSpec
from optbench.data.dataset import Dataset
from optbench.data.load import load_dataset
from optbench.errors import InputError
from optbench.experiment.contest import Contest
from optbench.experiment.observer import Observer
from optbench.experiment.posing import Posed, ProblemKey
from optbench.experiment.tuning import Tuner, trial_cap


@dataclass(frozen=True)
class Layout:
    experiment: Experiment
    posed: dict[str, Posed]  # by problem label
    contests: list[Contest]
    cap: int


def lay_out(experiment: Experiment, observer: Observer) -> Layout:
    datasets: dict[object, Dataset] = {}
    posed = {}
    for spec in experiment.problems:
        source = (spec.dataset, spec.model.task, spec.model.intercept)
        try:
            if source not in datasets:
                datasets[source] = load_dataset(*source)
                observer.read(spec.dataset_label, datasets[source].summary)
            _check(spec, datasets[source], experiment)
        except InputError as error:
            raise InputError(f"{experiment.locate(error.key or 'dataset')}: {error}") from error
        posed[spec.label] = Posed(ProblemKey.of(spec, datasets[source]), datasets[source])

    cap = trial_cap(experiment.entries, experiment.tuning)
    contests = []
    for spec in experiment.problems:
        key, rows = posed[spec.label].key, len(posed[spec.label].dataset.train.y)
        for entry in experiment.entries:
            tuner = Tuner(key, rows, entry, spec.training, experiment.tuning, cap)
            contests.append(Contest(spec, entry, experiment.seeds, tuner))
    return Layout(experiment, posed, contests, cap)


def _check(spec: ProblemSpec, dataset: Dataset, experiment: Experiment) -> None:
    if len(dataset.classes) > 2:
        raise InputError(
            f"the target has {len(dataset.classes)} classes, and a classifier needs two. "
            "Name another `target`, or use linear_regressor."
        )
    if experiment.tuning.goal == "validation" and dataset.validation is None:
        raise InputError("the goal is validation, but no row is held out. Set split.validation.", "tuning.goal")
