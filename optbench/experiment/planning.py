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
    datasets: dict[str, Dataset]  # by digest, the folds' too
    posed: dict[str, Posed]  # by problem label
    contests: list[Contest]
    cap: int


def lay_out(experiment: Experiment, observer: Observer) -> Layout:
    loaded: dict[object, list[Dataset]] = {}
    posed, contests, cap = {}, [], trial_cap(experiment.entries, experiment.tuning)
    for spec in experiment.problems:
        source = (spec.dataset, spec.model.task, spec.model.intercept)
        try:
            if source not in loaded:
                loaded[source] = [load_dataset(*source)]
                observer.read(spec.dataset_label, loaded[source][0].summary)
                count = experiment.folds or 0
                loaded[source] += [load_dataset(*source, fold=(k, count)) for k in range(count)]
            dataset, *folded = loaded[source]
            _check(spec, dataset, experiment)
        except InputError as error:
            raise InputError(f"{experiment.locate(error.key or 'dataset')}: {error}") from error

        posed[spec.label] = Posed(key := ProblemKey.of(spec, dataset), dataset)
        folds = [(ProblemKey.of(spec, each), len(each.train.y)) for each in folded]
        for entry in experiment.entries:
            tuner = Tuner(key, len(dataset.train.y), entry, spec.training, experiment.tuning, cap)
            contests.append(Contest(spec, entry, experiment.seeds, tuner, folds))
    datasets = {dataset.digest: dataset for group in loaded.values() for dataset in group}
    return Layout(experiment, datasets, posed, contests, cap)


def _check(spec: ProblemSpec, dataset: Dataset, experiment: Experiment) -> None:
    if len(dataset.classes) > 2:
        raise InputError(
            f"the target has {len(dataset.classes)} classes, and a classifier needs two. "
            "Name another `target`, or use linear_regressor."
        )
    if experiment.tuning.goal == "validation" and dataset.validation is None:
        raise InputError("the goal is validation, but no row is held out. Set split.validation.", "tuning.goal")
