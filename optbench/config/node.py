"""A config as it was typed. Every scalar stays text, so only the schema decides what `1e-3` or `no` means."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from optbench.errors import InputError

if TYPE_CHECKING:
    from optbench.data.readers.arrays import Arrays

OVERRIDE = "override"
MAX_DEPTH = 20
MAX_VALUES = 100_000  # with aliases written out: ten lines of them can stand for billions


@dataclass(frozen=True)
class Node:
    value: str | list[Node] | dict[str, Node]
    where: str  # "heart.yaml:7", or the override that set it
    null: bool = False  # an unquoted `null`, `~` or nothing
    arrays: Arrays | None = None  # the content of a dataset's `path`, if it was given in memory

    @property
    def overridden(self) -> bool:
        return self.where.startswith(f'{OVERRIDE} "')

    @property
    def children(self) -> Iterable[Node]:
        if isinstance(self.value, str):
            return ()
        return self.value.values() if isinstance(self.value, dict) else self.value

    @property
    def fields(self) -> dict[str, Node]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def alternatives(self) -> list[Node]:
        """The items of a list; anything else is a list of one."""
        return self.value if isinstance(self.value, list) else [self]

    @property
    def shown(self) -> str:
        """The value, for a message."""
        if isinstance(self.value, str):
            return "empty" if self.null else f'"{self.value[:80]}"'
        return "a list" if isinstance(self.value, list) else "a mapping"

    @cached_property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)

    def says(self, word: str) -> bool:
        return isinstance(self.value, str) and self.value.casefold() == word

    def holding(self, value: str | list[Node] | dict[str, Node]) -> Node:
        return replace(self, value=value, null=False)

    def without(self, *keys: str) -> Node:
        return self.holding({key: child for key, child in self.fields.items() if key not in keys})

    def find(self, path: Iterable[str | int]) -> Node:
        """The deepest node along `path`. A step that leads nowhere is passed over."""
        node = self
        for step in path:
            if isinstance(node.value, list) and str(step).isdecimal() and int(step) < len(node.value):
                node = node.value[int(step)]
            else:
                node = next((each.fields[str(step)] for each in node.alternatives if step in each.fields), node)
        return node

    def error(self, message: str) -> InputError:
        return InputError(f"{self.where}: {message}")


def check_limits(where: str, depth: int, size: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"{where}: this is nested more than {MAX_DEPTH} levels deep. Remove the extra levels.")
    if size > MAX_VALUES:
        raise InputError(
            f"{where}: this holds more than {MAX_VALUES:,} values, counting what aliases repeat. Shorten it."
        )


def from_python(value: object, path: tuple[str, ...] = ()) -> Node:
    """The nodes of a config given as a mapping. Having no lines, they are located by their keys."""
    where = ".".join(("config", *path))
    check_limits(where, len(path))
    if isinstance(value, Node):
        return value
    if len(getattr(value, "shape", ())) > 1:
        raise InputError(f'{where}: this cannot be a matrix. Give data as {{"dataset": {{"X": X, "y": y}}}}.')
    if isinstance(value, Mapping):
        node = Node({str(key): from_python(item, (*path, str(key))) for key, item in value.items()}, where)
    elif isinstance(value, Iterable) and not isinstance(value, str | bytes):
        node = Node([from_python(item, (*path, str(index))) for index, item in enumerate(value)], where)
    else:
        node = Node("" if value is None else str(value), where, null=value is None)
    check_limits(where, len(path), node.size)
    return node
