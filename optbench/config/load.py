"""Read a config, apply overrides, and check all of it before any work starts."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from optbench.catalog import Parameter
from optbench.config.convert import check_keys, read_parameter, read_section, written
from optbench.config.datasets import dataset_blocks, with_arrays_held
from optbench.config.document import read_document
from optbench.config.entries import make_entries, read_block, with_all_spelled_out
from optbench.config.experiment import Experiment, Tuning
from optbench.config.figures import read_figures
from optbench.config.grid import by_name, count, items, one_or_list
from optbench.config.node import Node, from_python
from optbench.config.overrides import apply_override
from optbench.config.problems import read_problems
from optbench.config.schema import SEED_LIMIT, Config, ModelSection, SelectionSection, TrainingSection, TuningSection
from optbench.data.spec import DatasetSpec
from optbench.optimizers import OPTIMIZERS

MAX_RUNS = 1_000_000
MAX_NAME_LENGTH = 100
_SEED_COUNT = Parameter(Config.model_fields["seeds"].default, 1, ends="[)", whole=True)
_SEED = Parameter(0, 0, SEED_LIMIT, "[)", whole=True)
_HOMES: dict[str, type[BaseModel]] = {
    "dataset": DatasetSpec,
    "model": ModelSection,
    "training": TrainingSection,
    "tuning": TuningSection,
}
# What any of the common file systems would refuse, hide, or take for another folder.
_NOT_A_FOLDER_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$|^$')


def load_experiment(
    source: Path | Mapping[str, Any], overrides: Sequence[str] = (), out: Path | None = None
) -> Experiment:
    """Load a YAML file, or a mapping of the same keys whose paths start from the working folder.

    Each override is `KEY=VALUE`. Any mistake raises an `InputError` that says where it is. Arrays in a
    mapping are given a path under `out`, the results root.
    """
    if isinstance(source, Mapping):
        root, folder, stem = from_python(with_arrays_held(source)), Path(), "experiment"
    else:
        path = Path(source)
        root, folder, stem = read_document(path), path.parent, path.stem
    root = _complete(root, overrides)
    keys = root.fields
    name = _read_name(keys.get("name", root.holding(stem)))
    tuning, resolved_tuning = _read_tuning(keys.get("tuning", root.holding({})))
    seeds = _read_seeds(keys["seeds"]) if "seeds" in keys else range(int(_SEED_COUNT.default))
    own = {key: node for key, node in keys.items() if key in SelectionSection.model_fields}
    selection = read_section(SelectionSection, root.holding(own), "config")
    blocks = {
        "dataset": dataset_blocks(keys["dataset"], Path() if out is None else (out / name).absolute()),
        **{key: by_name(keys[key]) for key in ("model", "loss")},
        "optimizer": with_all_spelled_out(by_name(keys["optimizer"])),
        "training": items(keys.get("training", root.holding({}))),
    }
    _check_size(root, blocks, seeds)
    optimizers = [read_block(node) for node in blocks["optimizer"]]
    problems, resolved = read_problems(blocks, folder, tuning, [OPTIMIZERS[block.name] for block in optimizers])
    figures = read_figures(keys["figures"], problems) if "figures" in keys else ()
    resolved |= {
        "name": name,
        "optimizer": one_or_list([block.resolved for block in optimizers]),
        "tuning": resolved_tuning,
        **written(selection),
        "seeds": len(seeds) if isinstance(seeds, range) else seeds,
    }
    if figures:
        resolved["figures"] = [figure.model_dump(mode="json", exclude_defaults=True) for figure in figures]
    order = sorted(Config.model_fields, key=dict(selection).__contains__)
    return Experiment(
        name=name,
        problems=problems,
        entries=make_entries(optimizers, tuning.enabled),
        tuning=tuning,
        seeds=tuple(seeds),
        folds=selection.folds,
        refit=selection.refit,
        resolved_yaml=_as_yaml({key: resolved[key] for key in order if key in resolved}),
        locate=_Locator(root),
        figures=figures,
        source=None if isinstance(source, Mapping) else Path(source),
    )


@dataclass(frozen=True)
class _Locator:
    """A class and not a closure, so that an experiment can be sent to another process."""

    root: Node

    def __call__(self, key: str) -> str:
        return self.root.find(key.split(".")).where


def _complete(root: Node, overrides: Sequence[str]) -> Node:
    """The config with its overrides, without its empty keys, and with every key that it needs."""
    root = root.holding({}) if root.null else root
    if isinstance(root.value, dict):
        for override in overrides:
            root = apply_override(root, override)
    for section, schema in _HOMES.items():
        for key, node in root.without(*Config.model_fields).fields.items():
            if key in schema.model_fields and key != "seed":  # a lone seed means seeds
                raise node.error(f'"{key}" belongs under {section}. Its full name is "{section}.{key}".')
    check_keys(root, Config.model_fields, "the config")
    filled = root.without(*(key for key, node in root.fields.items() if node.null))
    for key, field in Config.model_fields.items():
        if field.is_required() and key not in filled.fields:
            examples = " or ".join(f'"{key}: {example}"' for example in field.examples or ())
            raise root.find([key]).error(f'the config has no "{key}". Add one, such as {examples}.')
    return filled


def _read_name(node: Node) -> str:
    name = node.value
    if not isinstance(name, str) or _NOT_A_FOLDER_NAME.search(name) or len(name) > MAX_NAME_LENGTH:
        raise node.error(
            f"name is the results folder, so it must be a plain folder name, not {node.shown}. "
            f'Set "name" to at most {MAX_NAME_LENGTH} letters, digits, "-" or "_".'
        )
    return name


def _read_tuning(node: Node) -> tuple[Tuning, Any]:
    if node.says("none"):
        return Tuning(enabled=False), "none"
    if not isinstance(node.value, dict):
        raise node.error(f"tuning must be none, or a mapping such as {{goal: validation}}, not {node.shown}.")
    section = read_section(TuningSection, node, "tuning")
    return Tuning(**dict(section)), {key: each for key, each in written(section).items() if each is not None}


def _read_seeds(node: Node) -> range | list[int]:
    if not isinstance(node.value, list):
        return range(int(read_parameter(node, "seeds", _SEED_COUNT)))
    seeds: dict[int, None] = {}
    for item in items(node):
        seed = int(read_parameter(item, "a seed", _SEED))
        if seed in seeds:
            raise item.error(f"seed {seed} is listed twice, so one run would count as two. Remove one.")
        seeds[seed] = None
    return list(seeds)


def _check_size(root: Node, blocks: Mapping[str, list[Node]], seeds: range | list[int]) -> None:
    sizes = {key: sum(map(count, nodes)) for key, nodes in blocks.items()}
    sizes["seeds"] = seeds.stop if isinstance(seeds, range) else len(seeds)
    if math.prod(sizes.values()) > MAX_RUNS:
        largest = max(sizes, key=sizes.__getitem__)
        factors = " × ".join(f"{size:,} ({key})" for key, size in sizes.items() if 1 < size <= 10**18)
        raise root.find([largest]).error(
            f"this makes more than {MAX_RUNS:,} runs{f': {factors}' if factors else ''}. "
            f'Use fewer values, starting with "{largest}".'
        )


def _as_yaml(config: dict[str, Any]) -> str:
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)
