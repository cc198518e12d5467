"""The `optimizer` key: the rows of each table."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from optbench.config.convert import RANGE, check_keys, defaults, read_name, read_parameter, read_section, written
from optbench.config.experiment import Entry, LogRange
from optbench.config.grid import distinct, expand, one_or_list
from optbench.config.labels import differences, label
from optbench.config.node import Node
from optbench.config.schema import SAME_FOR_EVERY_ENTRY, EntrySection, TrainingSection
from optbench.optimizers import OPTIMIZERS, Optimizer

ALL = "all"
Values = dict[str, tuple[Any, ...]]


@dataclass(frozen=True)
class Block:
    """An entry as written, with the one or more values of each key."""

    node: Node
    name: str
    label: str | None
    values: Values

    @property
    def resolved(self) -> dict[str, Any]:
        own_label = {"label": self.label} if self.label else {}
        values = {key: one_or_list(written(each)) for key, each in self.values.items()}
        return {"name": self.name, **own_label, **values}


def with_all_spelled_out(blocks: list[Node]) -> list[Node]:
    """`all` stands for every optimizer that no other unlabelled entry names."""
    named = {
        str(each.fields["name"].value).lower() for each in blocks if each.fields.keys() & {"name", "label"} == {"name"}
    }
    spelled = []
    for block in blocks:
        if "name" in block.fields and block.fields["name"].says(ALL):
            others = [name for name in OPTIMIZERS if name.lower() not in named]
            spelled += [block.holding({**block.fields, "name": block.holding(name)}) for name in others]
        else:
            spelled.append(block)
    return spelled


def read_block(node: Node) -> Block:
    optimizer = read_name(node, OPTIMIZERS)
    for key in SAME_FOR_EVERY_ENTRY.intersection(node.fields):
        raise node.fields[key].error(f"{key} is the same for every optimizer. Set it under training.")
    training = [key for key in TrainingSection.model_fields if key not in SAME_FOR_EVERY_ENTRY]
    check_keys(node, [*EntrySection.model_fields, *optimizer.parameters, *training], optimizer.name)
    settings = node.without(*EntrySection.model_fields).fields
    own = read_section(EntrySection, node.without(*settings), "optimizer")
    values = {
        key: _read_values(child, key, optimizer) for key, child in settings.items() if not (key == "lr" and child.null)
    }
    values |= {key: (each,) for key, each in defaults(optimizer).items() if key not in ("lr", *values)}
    return Block(node, optimizer.name, own.label, values)


def _read_values(node: Node, key: str, optimizer: Optimizer) -> tuple[Any, ...]:
    if key == "lr" and (node.says("auto") or node.says("tune")):
        raise node.error(f"lr must be a number, not {node.shown}. To have it tuned, leave it out.")

    def read(each: Node) -> Any:
        if key in optimizer.parameters:
            return read_parameter(each, key, optimizer.parameters[key])
        return getattr(read_section(TrainingSection, each.holding({key: each}), optimizer.name), key)

    if node.fields and (key in optimizer.parameters or RANGE in node.fields):
        ends = [read(end) for end in expand(node.fields[RANGE])] if list(node.fields) == [RANGE] else []
        if len(ends) != 2 or not all(isinstance(end, int | float) for end in ends) or not 0 < ends[0] < ends[1]:
            raise node.error(f"write a range for {key} as {{{RANGE}: [low, high]}}, with 0 < low < high.")
        return (LogRange(ends[0], ends[1], isinstance(ends[0], int)),)
    values = [read(each) for each in expand(node)]
    if len(distinct(values)) < len(values):
        raise node.error(f"{key} lists the same value twice. Remove one.")
    return tuple(values)


def make_entries(blocks: list[Block], tuned: bool) -> tuple[Entry, ...]:
    rows = [(block, values) for block in blocks for values in ([block.values] if tuned else _each(block))]
    names = [block.label or block.name for block, _ in rows]
    # A label of the user's is extended only to tell apart the rows of its own block.
    groups = [str(id(block)) if block.label else block.name for block, _ in rows]
    settings = [{key: one_or_list(written(each)) for key, each in values.items()} for _, values in rows]
    entries: dict[str, Entry] = {}
    first_at: dict[str, str] = {}
    for (block, values), name, details in zip(rows, names, differences(groups, settings), strict=True):
        usual = OPTIMIZERS[block.name].defaults | {"lr": None}
        text = label(name, {k: v for k, v in details.items() if v != usual.get(k) or len(block.values[k]) > 1})
        where = block.node.find(["label"])
        if text in entries:
            raise where.error(
                f'two entries are called "{text}"; the other is at {first_at[text]}. '
                "Remove one, or give it a label of its own."
            )
        first_at[text] = where.where
        ranges = {key: each[0] for key, each in values.items() if isinstance(each[0], LogRange)}
        if ranges and not tuned:
            raise block.node.find(list(ranges)[:1]).error("a range is searched by tuning, which is off. List values.")
        space = {key: each for key, each in values.items() if len(each) > 1} | ranges
        entries[text] = Entry(block.name, text, {k: v[0] for k, v in values.items() if k not in space}, space)
    return tuple(entries.values())


def _each(block: Block) -> list[Values]:
    return [
        {key: (value,) for key, value in zip(block.values, picks, strict=True)}
        for picks in product(*block.values.values())
    ]
