"""Load an experiment's data and lay out its work. Every mistake in the input shows here, before any training."""

from dataclasses import dataclass, replace

from optbench.config.experiment import Experiment, LogRange, ProblemSpec
from optbench.data.dataset import Dataset
from optbench.data.load import load_dataset
from optbench.errors import InputError
from optbench.experiment.contest import Contest
from optbench.experiment.observer import Observer
from optbench.experiment.posing import Posed, ProblemKey
from optbench.experiment.tracking import check_figures
from optbench.experiment.tuning import Tuner, shortfall, trial_cap
from optbench.optimizers import OPTIMIZERS
from optbench.results.data_stamp import changed_files
from optbench.training.settings import Training


@dataclass(frozen=True)
class Layout:
    experiment: Experiment
    datasets: dict[str, Dataset]  # by digest, the folds' too
    posed: dict[str, Posed]  # by problem label
    contests: list[Contest]
    cap: int

    @property
    def file_digests(self) -> dict[str, str]:
        return {path: digest for each in self.datasets.values() for path, digest in each.file_digests.items()}


def lay_out(experiment: Experiment, observer: Observer) -> Layout:
    loaded: dict[object, list[Dataset]] = {}
    posed, contests, cap = {}, [], trial_cap(experiment.entries, experiment.tuning)
    keep_path = any(figure.needs_weights for figure in experiment.figures)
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
        traits = posed[spec.label].traits
        tuning = replace(experiment.tuning, goal=posed[spec.label].goal(experiment.tuning.goal))
        folds = [(ProblemKey.of(spec, each), len(each.train.y)) for each in folded]
        for entry in experiment.entries:
            tuner = Tuner(key, len(dataset.train.y), entry, spec.training, tuning, cap)
            lacks = OPTIMIZERS[entry.name].lacks(traits)
            contests.append(Contest(spec, entry, experiment.seeds, tuner, folds, lacks, keep_path))
    if all(contest.lacks for contest in contests):
        reasons = "; ".join(list(dict.fromkeys(contest.lacks for contest in contests))[:5])
        raise InputError(
            f"{experiment.locate('optimizer')}: nothing here can run: {reasons}. Change the optimizer or the problem."
        )
    check_figures(experiment, posed, observer)
    for entry in experiment.entries:
        if message := shortfall(entry, experiment.tuning, cap):
            observer.notice(message)
    datasets = {dataset.digest: dataset for group in loaded.values() for dataset in group}
    layout = Layout(experiment, datasets, posed, contests, cap)
    for path in changed_files(experiment.source, layout.file_digests) if experiment.source else ():
        observer.notice(f"{path} has changed since this config was stored, so the numbers may differ.")
    return layout


def _check(spec: ProblemSpec, dataset: Dataset, experiment: Experiment) -> None:
    if experiment.tuning.goal == "validation" and dataset.validation is None:
        raise InputError("the goal is validation, but no row is held out. Set split.validation.", "tuning.goal")
    for entry in experiment.entries if dataset.validation is None else ():
        for key in ("schedule", "early_stopping"):
            values = entry.space.get(key, (entry.fixed.get(key, getattr(spec.training, key)),))
            if isinstance(values, LogRange) or any(replace(Training(), **{key: v}).watches_validation for v in values):
                place = "optimizer" if key in entry.fixed or key in entry.space else "training"
                raise InputError(
                    f"this {key} goes by validation rows, and there are none. Set split.validation.", f"{place}.{key}"
                )
