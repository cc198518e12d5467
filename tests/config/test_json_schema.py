import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from optbench.config.json_schema import schema_text
from optbench.config.load import load_experiment
from optbench.errors import InputError
from optbench.examples import examples

SCHEMA = json.loads(schema_text())
BASE = {"dataset": "breast_cancer", "model": "linear_classifier", "loss": "hinge", "optimizer": "sgd"}


def test_is_a_schema():
    Draft202012Validator.check_schema(SCHEMA)
    assert SCHEMA["required"] == list(BASE)


@pytest.mark.parametrize("name", examples())
def test_accepts_the_examples_as_resolved(name):
    Draft202012Validator(SCHEMA).validate(yaml.safe_load(load_experiment(examples()[name]).resolved_yaml))


@pytest.mark.parametrize(
    ("keys", "valid"),
    [
        ({"model": {"name": "linear_classifier", "l2": [0.1, "auto"]}}, True),
        ({"loss": ["hinge", {"name": "logistic", "base": "e"}]}, True),
        ({"optimizer": [{"name": "adam", "beta2": [0.9, 0.99], "schedule": "linear", "batch_size": 8}]}, True),
        ({"dataset": {"name": "breast_cancer", "split": "none"}, "tuning": "none", "seeds": [3, 4]}, True),
        ({"optimizer": "adamm"}, False),
        ({"optimizer": {"name": "adam", "beta2": 1.5}}, False),
        ({"optimizer": {"name": "sgd", "beta2": 0.5}}, False),
        ({"optimizer": {"name": "sgd", "epochs": 5}}, False),
        ({"optimizer": "all"}, True),
        ({"training": {"epochs": 0}}, False),
        ({"training": {"schedule": "sometimes"}}, False),
        ({"dataset": {"name": "breast_cancer", "targte": "y"}}, False),
    ],
)
def test_agrees_with_the_loader(keys, valid):
    assert Draft202012Validator(SCHEMA).is_valid(BASE | keys) == valid
    if valid:
        load_experiment(BASE | keys)
    else:
        with pytest.raises(InputError):
            load_experiment(BASE | keys)
