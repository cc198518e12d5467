"""From nodes to typed values and back, with the schema's complaints put into words and given a line."""

import math
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from optbench.catalog import Catalog, Item, Named, Parameter
from optbench.config.experiment import LogRange
from optbench.config.node import Node
from optbench.errors import InputError, suggestion
from optbench.optimizers import SCHEDULES
from optbench.training.settings import Choice

Model = TypeVar("Model", bound=BaseModel)

RANGE = "log_uniform"
_WANTED = {"int": "a whole number", "float": "a number", "finite": "a finite number", "bool": "true or false"}
_WANTED |= {"string": "text", "path": "a path", "tuple": "a list", "list": "a list", "model": "a mapping"}
_EXPONENT_FORM = re.compile(r"\d{1,9}(\.\d{1,9})?[eE]\+?\d{1,2}")


def read_section(schema: type[Model], node: Node, section: str) -> Model:
    fields = _fields(schema, node, section)
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        raise _explain(error.errors(), schema, node, section) from None
    except InputError as error:
        raise node.find((error.key or "").split(".")[1:]).error(str(error)) from None


def check_keys(node: Node, known: Collection[str], owner: str) -> None:
    if not isinstance(node.value, dict):
        raise node.error(f"{owner} must be a mapping, not {node.shown}. Its keys are {', '.join(known)}.")
    for key, child in node.value.items():
        if key not in known:
            advice = 'Write "key: value", with a space.' if re.search("[:=]", key) else suggestion(key, known)
            raise child.error(f'unknown key "{key}" in {owner}. {advice}')


def read_name(node: Node, catalog: Catalog[Item]) -> Item:
    if isinstance(node.value, dict) and "name" not in node.value:
        raise node.error(f'this {catalog.kind} has no "name". Add one, as in {{name: {next(iter(catalog))}}}.')
    name = node.fields.get("name", node)
    if not isinstance(name.value, str) or name.null:
        raise name.error(f"the {catalog.kind}'s name is {name.shown}. {suggestion('', catalog)}")
    if "," in name.value:
        raise name.error(f"{name.shown} is not one {catalog.kind}. Write a list in brackets: [{name.value}].")
    try:
        return catalog[spelling(name.value, catalog)]
    except InputError as error:
        raise name.error(str(error)) from None


def spelling(name: str, known: Collection[str]) -> str:
    """The known name that differs at most in letter case, or else `name` itself."""
    return name if name in known else next((each for each in known if each.lower() == name.lower()), name)


def read_parameter(node: Node, key: str, parameter: Parameter) -> float:
    try:
        value = math.e if key == "base" and node.says("e") else float(str(node.value))
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and parameter.allows(value)):
        raise node.error(f"{key} must be {parameter.allowed}, not {node.shown}.")
    return int(value) if parameter.whole else value


def defaults(item: Named) -> dict[str, float]:
    """Typed as `read_parameter` types them, so that a default equals the same value written out."""
    return {key: (int if each.whole else float)(each.default) for key, each in item.parameters.items()}


def read_choice(node: Node, catalog: Catalog[Item]) -> Choice:
    item = read_name(node, catalog)
    if node.fields:
        check_keys(node, ["name", *item.parameters], item.name)
    given = node.without("name").fields
    values = {key: read_parameter(child, key, item.parameters[key]) for key, child in given.items()}
    return Choice(item.name, tuple((defaults(item) | values).items()))


def written(value: Any) -> Any:
    """A typed value as the plain data that a config would hold."""
    if isinstance(value, Choice):
        parameters = {key: "e" if (key, each) == ("base", math.e) else each for key, each in value.parameters}
        return {"name": value.name, **parameters} if parameters else value.name
    if isinstance(value, LogRange):
        return {RANGE: [value.low, value.high]}
    if isinstance(value, BaseModel):
        return {key: written(each) for key, each in value}
    if isinstance(value, tuple):
        return [written(each) for each in value]
    return str(value) if isinstance(value, Path) else value


def _options(annotation: Any) -> Iterator[Any]:
    """The types and the literal words that an annotation allows."""
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _options(get_args(annotation)[0])
    elif origin in (Union, UnionType, Literal):
        for argument in get_args(annotation):
            yield from _options(argument)
    else:
        yield annotation


def _words(annotation: Any) -> list[str]:
    return [option for option in _options(annotation) if isinstance(option, str)]


def _fields(schema: type[BaseModel], node: Node, section: str) -> dict[str, Any]:
    known = schema.model_fields
    check_keys(node, known, section)
    return {key: _value(child, known[key].annotation, f"{section}.{key}") for key, child in node.fields.items()}


def _value(node: Node, annotation: Any, key: str) -> Any:
    options = list(_options(annotation))
    if Choice in options:
        return read_choice(node, SCHEDULES)
    if node.null:
        return None
    if isinstance(node.value, list):
        return [item.value for item in node.value]
    if isinstance(node.value, dict):
        nested = [each for each in options if isinstance(each, type) and issubclass(each, BaseModel)]
        return _fields(nested[0], node, key) if nested else node.value
    if int in options and _EXPONENT_FORM.fullmatch(node.value):
        return float(node.value)  # pydantic reads 1e3 as a float, but not as a count
    return spelling(node.value, _words(annotation))


def _explain(errors: list[ErrorDetails], schema: type[BaseModel], block: Node, section: str) -> InputError:
    first = errors[0]
    key = str(first["loc"][0]) if first["loc"] else ""
    words = _words(schema.model_fields[key].annotation) if key in schema.model_fields else []
    node = block.find(first["loc"])
    if first["type"] == "missing":
        return node.error(f'{section} has no "{key}". Add it. {suggestion("", words) if words else ""}'.strip())
    if first["type"] == "value_error":
        return node.error(f"{section}: {first['ctx']['error']}")
    inner = [str(step) for step in first["loc"][1:] if step in block.find([key]).fields]
    wanted = dict.fromkeys(
        _wanted(error) for error in errors if block.find(error["loc"]) is node and key in error["loc"]
    )
    message = f"{'.'.join([section, key, *inner])} must be {' or '.join(wanted)}, not {node.shown}."
    advice = suggestion(node.value, words) if words and isinstance(node.value, str) else ""
    return node.error(f"{message} {advice}" if advice.endswith("?") else message)


def _wanted(error: ErrorDetails) -> str:
    described = error["msg"].removeprefix("Input should be ").replace("'", '"')
    described = described.replace("greater than or equal to", "at least").replace("less than or equal to", "at most")
    return _WANTED.get(error["type"].split("_")[0], described)
