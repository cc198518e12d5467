"""From YAML text to nodes, straight from the parser's events, so that nothing is converted or lost."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import yaml

from optbench.config.node import Node, check_limits
from optbench.errors import InputError

MAX_BYTES = 1_000_000
NULLS = ("", "~", "null", "Null", "NULL")
_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PLAIN_TAGS = {f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool", "seq", "map")}


def read_document(path: Path) -> Node:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the config: {error.strerror}. Check the path.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: over {MAX_BYTES:,} bytes is too large for a config. Give a YAML file.")
    text = data.decode() if data.isascii() else _decoded(data)
    return parse(text, lambda line: f"{path}:{line}")


def _decoded(data: bytes) -> str:
    import chardet  # it takes longer to start than a config takes to check

    return data.decode(chardet.detect(data)["encoding"] or "utf-8", errors="replace")


def parse(text: str, place: Callable[[int], str]) -> Node:
    """`place` turns a line number into the start of a message."""
    try:
        return _Builder(text, place).document()
    except yaml.MarkedYAMLError as error:
        line, cause = _explain(error, text.split("\n"))
        raise InputError(f"{place(line + 1)}: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0))
        raise InputError(
            f"{place(line + 1)}: a control character is not valid YAML. Save the config as plain text."
        ) from None


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    start = error.context_mark.line if error.context_mark else line
    context = error.context or ""
    if lines[line].lstrip(" ").startswith("\t"):
        return line, "YAML does not allow tabs for indentation. Use spaces."
    if lines[line].startswith("```"):
        return line, "a Markdown code fence is not YAML. Remove the lines of backticks."
    for suspect in (start, line, max(line - 1, 0)):
        if "\xa0" in "".join(lines[suspect : suspect + 1]):
            return suspect, "this line has a non-breaking space, as pasted text can. Retype its spaces."
    if "double-quoted" in context or "escape" in str(error.problem):
        return start, f"not valid YAML: {error.problem}. Put text with backslashes in single quotes."
    # The parser notices these only later on: the line to mend is where they began.
    if "flow" in context or "quoted" in context:
        return start, f"not valid YAML: {error.problem}. Close the bracket or quote that opens here."
    return start if "simple key" in context else line, (
        f'not valid YAML: {error.problem}. Check the indentation, write "key: value" with a space after '
        "the colon, and quote text that has special characters."
    )


class _Builder:
    def __init__(self, text: str, place: Callable[[int], str]) -> None:
        self.events = yaml.parse(text, Loader=_PARSER)
        self.place = place
        self.anchors: dict[str, Node] = {}

    def document(self) -> Node:
        roots = (self.node(next(self.events), 0) for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        filled = [root for root in roots if not root.null]
        if len(filled) > 1:
            raise filled[1].error('a second YAML document starts here. Remove the "---" above it.')
        return filled[0] if filled else Node("", self.place(1), null=True)

    def node(self, event: yaml.Event, depth: int) -> Node:
        assert isinstance(event, yaml.NodeEvent) and event.start_mark
        where = self.place(event.start_mark.line + 1)
        check_limits(where, depth)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(
                    f'{where}: "*{event.anchor}" refers to nothing above it. '
                    f'Mark a value with "&{event.anchor}", or put this text in quotes.'
                )
            return self.anchors[event.anchor]
        if (tag := getattr(event, "tag", None)) and tag not in _PLAIN_TAGS:
            raise InputError(f'{where}: the YAML tag "{tag}" is not supported. Remove it, or quote the text.')
        if isinstance(event, yaml.ScalarEvent):
            node = Node(event.value, where, null=not (event.style or tag) and event.value in NULLS)
        else:
            items = []
            while not isinstance(inner := next(self.events), yaml.CollectionEndEvent):
                items.append(self.node(inner, depth + 1))
            node = Node(_mapping(items) if isinstance(event, yaml.MappingStartEvent) else items, where)
        check_limits(where, node.depth, node.size)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node


def _mapping(keys_and_values: list[Node]) -> dict[str, Node]:
    fields: dict[str, Node] = {}
    for key, value in zip(keys_and_values[::2], keys_and_values[1::2], strict=True):
        if not isinstance(key.value, str):
            raise key.error(f"a key must be a name, not {key.shown}. Remove the extra brackets.")
        if key.value in fields:
            raise key.error(f'"{key.value}" is repeated; it is also at {fields[key.value].where}. Keep one.')
        fields[key.value] = replace(value, where=key.where)
    if merge := fields.pop("<<", None):
        for base in merge.alternatives:
            if not isinstance(base.value, dict):
                raise merge.error(f'"<<" merges a mapping, not {base.shown}. Write "<<: *anchor".')
            fields |= {key: value for key, value in base.value.items() if key not in fields}
    return fields
