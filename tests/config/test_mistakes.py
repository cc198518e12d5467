from pathlib import Path

import pytest

from optbench.config.load import load_experiment
from optbench.errors import InputError

EXPLODING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
MANY = str(list(range(1, 2000)))

MISTAKES = [
    ("optimiser: sgd", 1, 'Did you mean "optimizer"?'),
    ("optimizer:\n- sgd\n- adamm", 3, 'unknown optimizer "adamm". Did you mean "adam"?'),
    ("optimizer: sgd, adam", 1, "in brackets: [sgd, adam]"),
    ("optimizer: []", 1, "empty"),
    ("optimizer: {lr: 1}", 1, 'has no "name"'),
    ("optimizer: {name: sgd, lr:1}", 1, "with a space"),
    ("optimizer:\n  name: adam\n  beta_2: 0.9", 3, 'Did you mean "beta2"?'),
    ("optimizer:\n  name: adam\n  beta2: 1.5", 3, "at least 0 and below 1"),
    ("optimizer:\n  name: sgd\n  lr:\n  - 1\n  - -0.1", 5, 'above 0, not "-0.1"'),
    ("optimizer: {name: sgd, lr: nan}", 1, "above 0"),
    ("optimizer: {name: sgd, lr: [1, 1.0]}", 1, "twice"),
    ("optimizer: {name: sgd, epochs: 3}", 1, "under training"),
    ("optimizer: {name: sgd, batch_size: 0}", 1, 'at least 1 or "full"'),
    ("optimizer:\n- sgd\n- SGD", 3, "the other is at c.yaml:2"),
    ("optimizer:\n- sgd\n- {name: adam, label: sgd}", 3, 'two entries are called "sgd"'),
    ("optimizer:\n  name: sgd\n  lr: 1\n  lr: 2", 4, "also at c.yaml:3"),
    ("training:\n  epochs: 0", 2, "training.epochs must be at least 1"),
    ("training:\n  epochs: 2.5", 2, "a whole number"),
    ("training:\n  sampling: shufle", 2, 'Did you mean "shuffle"?'),
    ("training:\n  schedule: linaer", 2, 'Did you mean "linear"?'),
    ("training: 5", 1, "must be a mapping"),
    ("model:", 1, 'no "model"'),
    ("model: {l2: 1}", 1, 'no "name"'),
    ("model: linear_clasifier", 1, 'Did you mean "linear_classifier"?'),
    ("model: {name: linear_classifier, l2: -1}", 1, 'at least 0 or "auto"'),
    ("model: {name: linear_classifier, intercept: maybe}", 1, "true or false"),
    ("model: linear_regressor\nloss: [squared, hinge]", 2, "squared, absolute, huber"),
    ("loss: zero_one", 1, "hinge, logistic"),
    ("loss: [hinge, hinge]", 1, "twice"),
    ("dataset: breast_cancr", 1, 'Did you mean "breast_cancer"?'),
    ("dataset: haert.csv", 1, 'Did you mean "heart.csv"?'),
    ("dataset: .", 1, "is a folder"),
    ("dataset: " + "x" * 5000, 1, "no file"),
    ("dataset:\n  path: heart.csv\n  test_path: gone.csv", 3, "no file"),
    ("dataset:\n  path: heart.csv\n  rows: 5", 3, "only to a generator"),
    ("dataset:\n  path: heart.csv\n  split:\n    tset: 0.1", 4, 'Did you mean "test"?'),
    ("dataset:\n  path: heart.csv\n  split:\n    test: 20", 4, "dataset.split.test must be less than 1"),
    ("dataset:\n  path: heart.csv\n  split: 0.2", 3, "a mapping"),
    ("dataset:\n  path: heart.csv\n  split: none\ntuning: {goal: validation}", 3, "no validation rows"),
    ("tuning: off", 1, "must be none"),
    ("seeds: 0", 1, "at least 1"),
    ("seeds:\n- 1\n- 1", 3, "twice"),
    ("seeds: 1e30", 1, "1,000,000 runs"),
    (f"training: {{epochs: {MANY}, batch_size: {MANY}}}", 1, "1,000,000 runs"),
    ("name: ../up", 1, "plain folder name"),
    ("training:\n\tepochs: 5", 2, "tabs"),
    ("seeds: [1, 2\nname: x", 1, "Close the bracket"),
    ("name: x\nseeds:5\ntuning: none", 2, "space after"),
    ('dataset: "C:\\data\\x.csv"', 1, "single quotes"),
    ("name: x\nseeds: \x07", 2, "control character"),
    ("name: x\n---\nseeds: 1", 3, "second YAML document"),
    ("name: !!python/name:os.getcwd", 1, "not supported"),
    ("seeds: &loop [*loop]", 1, "refers to nothing"),
    ("seeds: " + "[" * 50 + "]" * 50, 1, "levels deep"),
    ("seeds: " + "[" * 50_000, 1, "nest"),
    ("```yaml\nseeds: 1", 1, "code fence"),
    ("name:\xa0é\nseeds: 1", 1, "non-breaking space"),
    (EXPLODING, 16, "aliases"),
]


@pytest.mark.parametrize(("text", "line", "words"), MISTAKES, ids=[text[:50] for text, *_ in MISTAKES])
def test_a_mistake_gives_its_line_and_cause(load, text, line, words):
    with pytest.raises(InputError) as caught:
        load(text)
    assert str(caught.value).startswith(f"c.yaml:{line}: ")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("epochs", "KEY=VALUE"),
        ("epochs=5", '"training.epochs"'),
        ("training.epochs=0", "at least 1"),
        ("training.epoch=5", 'Did you mean "epochs"?'),
        ("optimizer.3.lr=1", "no item 3"),
        ("optimizer=[sgd,", "not valid YAML"),
        ("seeds.count=2", "a whole number"),
        ("model.l2.x=2", "a number"),
    ],
)
def test_a_mistake_in_an_override_names_it(load, override, words):
    with pytest.raises(InputError) as caught:
        load("seeds: 2", override)
    assert str(caught.value).startswith(f'override "{override}": ')
    assert words in str(caught.value)


def test_a_missing_file():
    with pytest.raises(InputError, match="cannot read the config"):
        load_experiment(Path("no such config.yaml"))


def test_a_mapping_that_holds_itself():
    config = {}
    config["dataset"] = config
    with pytest.raises(InputError, match="levels deep"):
        load_experiment(config)
