"""`KEY=VALUE` on the command line."""

from optbench.config.datasets import as_mapping
from optbench.config.document import NULLS, parse
from optbench.config.node import OVERRIDE, Node, check_limits
from optbench.errors import InputError

_REPLACES = {"name": "path", "path": "name"}  # a dataset has one or the other


def apply_override(root: Node, override: str) -> Node:
    """A key under a list is set in every item, unless a number picks one: `optimizer.0.lr=0.1`."""
    where = f'{OVERRIDE} "{override}"'
    key, equals, text = (part.strip() for part in override.partition("="))
    path = key.split(".")
    if not equals or not all(path):
        raise InputError(f"{where}: this is not KEY=VALUE. Write it as in training.epochs=5.")
    check_limits(where, len(path))
    # Anything else is text as typed: the shell has removed its quotes, so a "#" or ": " in it is meant.
    is_yaml = text.startswith(("[", "{", '"', "'"))
    value = parse(text, lambda _: where) if is_yaml else Node(text, where, null=text in NULLS)
    return _set(root, "", path, value)


def _set(node: Node, key: str, path: list[str], value: Node) -> Node:
    """A copy of `node`, which stands under `key`. Aliases share nodes, so none is changed in place."""
    if not path:
        return value
    step, rest = path[0], path[1:]
    if key and step.isdecimal():
        items = list(node.alternatives)
        if int(step) >= len(items):
            raise value.error(f"{key} has no item {step}. Its items are numbered 0 to {len(items) - 1}.")
        items[int(step)] = _set(items[int(step)], key, rest, value)
        return node.holding(items) if isinstance(node.value, list) else items[0]
    if isinstance(node.value, list):
        return node.holding([_set(item, key, path, value) for item in node.value])
    if node.null or node.says("none"):
        node = value.holding({})
    elif isinstance(node.value, str):
        node = as_mapping(node) if key == "dataset" else value.holding({"name": node})
    if key == "dataset" and step in _REPLACES and not value.null:
        node = node.without(_REPLACES[step])
    child = node.fields.get(step, Node("", value.where, null=True))
    return node.holding({**node.fields, step: _set(child, step, rest, value)})
