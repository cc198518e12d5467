import math
import pickle
import random
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from optbench.catalog import count
from optbench.config import schema
from optbench.config.experiment import Entry, ModelSpec, Tuning
from optbench.config.load import load_experiment
from optbench.optimizers import SCHEDULES, Schedule
from optbench.training.settings import Choice, Training


def labels(things):
    return [thing.label for thing in things]


def test_four_keys_are_enough(load):
    experiment = load()
    (problem,) = experiment.problems
    assert (experiment.name, experiment.seeds, experiment.tuning) == ("c", (0, 1, 2, 3, 4), Tuning())
    assert (problem.label, problem.loss_label, problem.varied) == ("breast_cancer", "logistic", {})
    assert (problem.model, problem.training) == (ModelSpec("linear_classifier"), Training())
    assert problem.loss == Choice("logistic", (("base", 2.0), ("scale", 1.0)))
    assert experiment.entries == (Entry("sgd", "sgd", {"weight_decay": 0}),)


def test_lists_multiply_out_into_problems(load):
    problems = load("model: {name: linear_classifier, l2: [0, 0.1]}\nloss: [hinge, {name: logistic, base: e}]").problems
    assert labels(problems) == ["l2=0, hinge", "l2=0, logistic", "l2=0.1, hinge", "l2=0.1, logistic"]
    assert problems[3].varied["model.l2"] == 0.1
    assert dict(problems[3].loss.parameters)["base"] == math.e


def test_column_lists_are_one_value_but_a_generators_features_are_not(load):
    (problem,) = load("dataset: {path: heart.csv, features: [a, b]}").problems
    assert problem.dataset.features == ("a", "b")
    problems = load("dataset: {name: synthetic_classification, features: [3, 4]}").problems
    assert [problem.dataset.features for problem in problems] == [3, 4]


def test_files_of_one_name_are_told_apart_by_folder(load):
    Path("old").mkdir()
    Path("old/heart.csv").touch()
    problems = load("dataset: [heart.csv, old/heart.csv]").problems
    assert labels(problems) == ["heart(path=heart.csv)", "heart(path=old/heart.csv)"]


def test_a_list_in_an_entry_is_its_search_space(load):
    (entry,) = load("optimizer: {name: momentum, lr: [1e-2, 1.0e3], batch_size: [8, full]}").entries
    assert entry.space == {"lr": (0.01, 1000.0), "batch_size": (8, "full")}
    assert entry.fixed == {"momentum": 0.9, "weight_decay": 0}


def test_without_tuning_each_value_is_an_entry(load):
    entries = load(
        "tuning: none\noptimizer: [{name: adam, beta2: [0.99, 0.999]}, {name: sgd, lr: [1, 2], label: s}]"
    ).entries
    assert labels(entries) == ["adam(beta2=0.99)", "adam(beta2=0.999)", "s(lr=1)", "s(lr=2)"]
    assert [entry.fixed.get("lr") for entry in entries] == [None, None, 1, 2]
    assert not any(entry.space for entry in entries)


def test_namesakes_are_labelled_by_what_differs(load):
    entries = load("optimizer: [adam, {name: adam, beta2: 0.99}, {name: adam, schedule: linear}]").entries
    assert labels(entries) == ["adam", "adam(beta2=0.99)", "adam(schedule=linear)"]


def test_text_stays_as_typed(load):
    experiment = load("name: 695e0514\ndataset: {path: heart.csv, positive: no, target: 2020, drop: [010, NULL]}")
    dataset = experiment.problems[0].dataset
    assert (experiment.name, dataset.positive, dataset.target) == ("695e0514", "no", "2020")
    assert dataset.drop == ("010", "NULL")


def test_names_in_any_letter_case(load):
    text = (
        "dataset: Breast_Cancer\nmodel: {name: LINEAR_classifier, l2: Auto}\nloss: Hinge\noptimizer: SGD\n"
        "training: {batch_size: Full, schedule: Linear, sampling: Cyclic}\ntuning: None"
    )
    assert load(text) == load(text.lower())


def test_merged_keys_yield_to_written_ones(load):
    text = "optimizer:\n- &base {name: adam, lr: 1, beta1: 0.5}\n- lr: 2\n  <<: *base"
    assert [(each.fixed["lr"], each.fixed["beta1"]) for each in load(text).entries] == [(1, 0.5), (2, 0.5)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_encodings_and_line_ends(load, encoding):
    text = "# 西瓜数据集的实验，比较不同的优化算法\r\ndataset:\r\n  path: heart.csv\r\n  target: 好瓜\r"
    assert load(text, encoding=encoding).problems[0].dataset.target == "好瓜"


def test_a_schedule_added_later_brings_its_parameters(load, monkeypatch):
    monkeypatch.setitem(SCHEDULES, "steps", Schedule(function=steps, parameters={"drops": count(3)}))
    problems = load("training: {schedule: {name: steps, drops: [1, 2]}}").problems
    assert problems[1].training.schedule == Choice("steps", (("drops", 2),))
    assert labels(problems) == ["schedule=steps(drops=1)", "schedule=steps(drops=2)"]


def steps(t, T, drops):
    return 1.0


@pytest.mark.parametrize(
    ("text", "override", "same_as"),
    [
        ("", "model.l2=1e-3", "model: {name: linear_classifier, l2: 0.001}"),
        ("", "optimizer=[sgd,adam]", "optimizer: [sgd, adam]"),
        ("", "optimizer.0.lr=0.1", "optimizer: {name: sgd, lr: 0.1}"),
        ("optimizer: [sgd, gd]", "optimizer.lr=1", "optimizer: [{name: sgd, lr: 1}, {name: gd, lr: 1}]"),
        ("optimizer: [sgd, gd]", "optimizer.1.lr=1", "optimizer: [sgd, {name: gd, lr: 1}]"),
        ("optimizer: {name: sgd, lr: 1}", "optimizer.lr=null", ""),
        ("", "training.epochs=1e3", "training: {epochs: 1000}"),
        ("", "dataset.path=heart.csv", "dataset: heart.csv"),
        ("dataset: heart.csv", "dataset.target=a #1", "dataset: {path: heart.csv, target: 'a #1'}"),
        ("tuning: none", "tuning.goal=validation", "tuning: {goal: validation}"),
    ],
)
def test_an_override_is_the_same_as_writing_it(load, text, override, same_as):
    assert load(text, override) == load(same_as)


def test_paths_start_from_the_config_and_an_override_may_start_from_the_shell(load, tmp_path, monkeypatch):
    load("dataset: heart.csv")
    Path("shell").mkdir()
    monkeypatch.chdir("shell")
    Path("mine.csv").touch()
    assert load_experiment(Path("../c.yaml")).problems[0].dataset.path == tmp_path / "heart.csv"
    overridden = load_experiment(Path("../c.yaml"), ["dataset=mine.csv"])
    assert overridden.problems[0].dataset.path == tmp_path / "shell" / "mine.csv"


def test_a_mapping_loads_like_a_file(load):
    config = {"name": "c", "dataset": {"path": Path("heart.csv"), "target": 2020}, "loss": "logistic"}
    config |= {"model": "linear_classifier", "optimizer": {"name": "sgd", "lr": (1e-8, 0.1)}}
    text = "dataset: {path: heart.csv, target: 2020}\noptimizer: {name: sgd, lr: [1e-8, 0.1]}"
    assert load_experiment(config) == load(text)


def test_locate_survives_pickling(load):
    experiment = pickle.loads(pickle.dumps(load("dataset:\n  path: heart.csv\n  target: y", "seeds=[3,1]")))
    assert experiment.seeds == (3, 1)
    found = map(experiment.locate, ["dataset.target", "dataset.drop", "seeds"])
    assert list(found) == ["c.yaml:3", "c.yaml:1", 'override "seeds=[3,1]"']


FORMS = {
    "name": ["1e5", "'null'", "é"],
    "dataset": [
        "[heart.csv, breast_cancer]",
        "{path: heart.csv, positive: [no, 'null'], drop: [1], split: [none, {test: [0, 0.1]}]}",
        "{seed: [1, 0], name: synthetic_classification, rows: [1e3, 50], label: toy}",
    ],
    "model": ["linear_classifier", "{intercept: [no, yes], name: linear_classifier, l2: [auto, 1e-9]}"],
    "loss": ["{name: [hinge, logistic], scale: [2, 1]}", "[logistic, {name: logistic, base: e}]"],
    "optimizer": ["[adam, {name: adam, beta2: [0.9, 0.99], lr: [1e-5]}]", "{name: sgd, schedule: [linear]}"],
    "training": ["", "[{epochs: 3}, {schedule: [linear, constant], batch_size: full}]"],
    "tuning": ["none", "{trials: 9}", ""],
    "seeds": ["1", "[7]", "[2, 0]"],
}


@pytest.mark.parametrize("seed", range(25))
def test_the_resolved_config_loads_back_equal_from_anywhere(load, seed):
    choose = random.Random(seed).choice
    experiment = load("\n".join(f"{key}: {choose(forms)}" for key, forms in FORMS.items()))
    saved = Path("results", "config.yaml")
    saved.parent.mkdir()
    saved.write_text(experiment.resolved_yaml, encoding="utf-8")
    assert load_experiment(saved) == experiment
    assert len(set(labels(experiment.problems))) == len(experiment.problems)


@pytest.mark.parametrize(
    ("section", "filled"),
    [(schema.ModelSection, ModelSpec), (schema.TrainingSection, Training), (schema.TuningSection, Tuning)],
)
def test_each_section_has_the_fields_of_its_dataclass(section, filled):
    assert set(section.model_fields) == {field.name for field in fields(filled)} - {"enabled"}


def test_every_key_in_the_json_schema_is_described():
    document = schema.Config.model_json_schema()
    for section in [document, *document["$defs"].values()]:
        assert all(key.get("description") for key in section["properties"].values())


def test_loading_imports_nothing_heavy(load):
    load()
    script = (
        "import sys; from optbench.config.load import load_experiment; load_experiment('c.yaml');"
        "print({'numpy', 'numba', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
