"""Lists stand for alternatives: count them, multiply them out, and fold the results back into lists."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from optbench.config.node import Node
from optbench.config.schema import PLAIN_LISTS
from optbench.data.spec import plain_lists


def _is_one_value(node: Node, key: str) -> bool:
    name = node.fields["name"].value if "name" in node.fields else None
    return key in PLAIN_LISTS or key in plain_lists(name)


def items(node: Node) -> list[Node]:
    """The alternatives, with lists of lists flattened."""
    if not isinstance(node.value, list):
        return [node]
    if not node.value:
        raise node.error("this list is empty, so nothing would run. Give it at least one value.")
    return [item for child in node.value for item in items(child)]


def count(node: Node) -> int:
    """How many nodes `expand` would return."""
    if isinstance(node.value, list):
        return sum(map(count, items(node)))
    return math.prod(count(child) for key, child in node.fields.items() if not _is_one_value(node, key))


def expand(node: Node) -> list[Node]:
    """Every way to pick one item from each list."""
    if isinstance(node.value, list):
        return [choice for item in node.value for choice in expand(item)]
    axes = [[child] if _is_one_value(node, key) else expand(child) for key, child in node.fields.items()]
    if not axes:
        return [node]
    return [node.holding(dict(zip(node.fields, picks, strict=True))) for picks in product(*axes)]


def by_name(node: Node) -> list[Node]:
    """A mapping for each name, since the name decides which other keys there are."""
    blocks = []
    for item in items(node):
        if isinstance(item.value, str):
            blocks.append(item.holding({"name": item}))
        elif "name" in item.fields:
            blocks += [item.holding({**item.fields, "name": name}) for name in items(item.fields["name"])]
        else:
            blocks.append(item)
    return blocks


def distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def one_or_list(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else list(values)


def fold(block: Node, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The inverse of `expand`. Keys keep their written order, which is the order of the problems."""
    keys = [key for key in dict.fromkeys(["name", *block.fields, *rows[0]]) if key in rows[0]]
    folded = {key: one_or_list(distinct(row[key] for row in rows)) for key in keys}
    return {key: value for key, value in folded.items() if value not in (None, [])}
