"""The config's JSON Schema, for editors. It is built from the same models and catalogs that check a config."""

import json
import math
from collections.abc import Mapping
from typing import Any

from optbench.catalog import Named, Parameter
from optbench.config.convert import RANGE
from optbench.config.entries import ALL
from optbench.config.schema import PLAIN_LISTS, SAME_FOR_EVERY_ENTRY, Config
from optbench.data.builtin import DATASETS
from optbench.data.spec import plain_lists
from optbench.optimizers import OPTIMIZERS, SCHEDULES
from optbench.problem import LOSSES

Schema = dict[str, Any]
_SCALAR = {"type": ["string", "number", "boolean"]}  # a column may be called 2020, and a class true


def schema() -> Schema:
    root = _with_any_text(Config.model_json_schema())
    sections = root["$defs"]
    dataset, model, training = (sections[name] for name in ("DatasetSpec", "ModelSection", "TrainingSection"))
    sections["Schedule"] = _catalog(SCHEDULES)
    training["properties"]["schedule"] = _described(training["properties"]["schedule"], _link("Schedule"))
    dataset["properties"]["name"] = _described(dataset["properties"]["name"], _names(DATASETS))
    dataset["properties"]["split"]["anyOf"].append({"const": "none"})
    for section in (dataset, model, training, sections["Split"]):
        for key, value in section["properties"].items():
            if key in plain_lists():
                section["properties"][key] = _described(value, _listable(_SCALAR))
            elif key not in PLAIN_LISTS:
                section["properties"][key] = _listable(value)

    of_entry = {"label": sections.pop("EntrySection")["properties"]["label"]} | {
        key: {"$ref": f"#/$defs/TrainingSection/properties/{key}"}
        for key in training["properties"]
        if key not in SAME_FOR_EVERY_ENTRY
    }
    sections["Dataset"] = {"anyOf": [_names(DATASETS), {"type": "string"}, _link("DatasetSpec")]}
    sections["Model"] = {"anyOf": [model["properties"]["name"]["anyOf"][0], _link("ModelSection")]}
    sections["Loss"] = _catalog(LOSSES)
    sections["Optimizer"] = _catalog(OPTIMIZERS, of_entry)
    sections["Optimizer"]["anyOf"].append({"const": ALL, "description": "Every optimizer that applies."})
    for key in ("dataset", "model", "loss", "optimizer"):
        root["properties"][key] = _described(root["properties"][key], _listable(_link(key.title())))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "title": "optbench config"}


def schema_text() -> str:
    return json.dumps(schema(), ensure_ascii=False) + "\n"


def _with_any_text(value: Any) -> Any:
    """Text is taken as typed, so whatever YAML calls a scalar will do for it."""
    if isinstance(value, list):
        return [_with_any_text(item) for item in value]
    if not isinstance(value, dict):
        return value
    free_text = value.get("type") == "string" and not value.keys() & {"enum", "const"}
    return {key: _with_any_text(item) for key, item in value.items()} | (_SCALAR if free_text else {})


def _link(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _described(source: Schema, replacement: Schema) -> Schema:
    return {key: source[key] for key in ("description", "default") if key in source} | replacement


def _listable(value: Schema) -> Schema:
    bare = {key: item for key, item in value.items() if key not in ("description", "default", "title")}
    return _described(value, {"anyOf": [bare, {"type": "array", "items": bare}]})


def _searchable(value: Schema, ranged: bool) -> Schema:
    ends = {"type": "array", "items": value, "minItems": 2, "maxItems": 2}
    span = {"type": "object", "properties": {RANGE: ends}, "required": [RANGE], "additionalProperties": False}
    listable = _listable(value)
    return listable | {"anyOf": listable["anyOf"] + [span] * ranged}


def _names(items: Mapping[str, Any]) -> Schema:
    return {"anyOf": [{"const": name, "description": item.description} for name, item in items.items()]}


def _number(name: str, parameter: Parameter) -> Schema:
    number: Schema = {"type": "integer" if parameter.whole else "number"}
    if parameter.low > -math.inf:
        number["minimum" if parameter.ends[0] == "[" else "exclusiveMinimum"] = parameter.low
    if parameter.high < math.inf:
        number["maximum" if parameter.ends[1] == "]" else "exclusiveMaximum"] = parameter.high
    return {"default": parameter.default} | ({"anyOf": [number, {"const": "e"}]} if name == "base" else number)


def _catalog(items: Mapping[str, Named], common: Mapping[str, Schema] | None = None) -> Schema:
    """A name, or a mapping whose name decides which other keys it takes."""
    by_name = [
        {
            "if": {"properties": {"name": {"const": name}}},
            "then": {
                "properties": {
                    "name": True,
                    **{
                        key: _searchable(_number(key, parameter), common is not None)
                        for key, parameter in item.parameters.items()
                    },
                    **(common or {}),
                },
                "additionalProperties": False,
            },
        }
        for name, item in items.items()
    ]
    mapping = {"type": "object", "required": ["name"], "properties": {"name": _listable(_names(items))}}
    return {"anyOf": [_names(items), mapping | {"allOf": by_name}]}
