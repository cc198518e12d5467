"""The text of a first config. Names from the user's file stay inside their value or their comment."""

import math
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from optbench.data.summary import first_few
from optbench.starter.survey import Survey

_MOST_LISTED = 60
_FEW_ROWS = 100
_OPTIMIZERS = "[sgd, momentum, nesterov, adagrad, adadelta, adam]"
_SPARSE_OPTIMIZERS = "[sgd, sparse_adam, ftrl]  # on rows this wide and sparse, their steps cost only the non-zeros"
_WIDE, _HUGE = 20_000, 500_000  # weights


class _Dumper(yaml.SafeDumper):
    """Keeps each value on its line."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def config_text(keys: Mapping[str, Any], found: Survey) -> str:
    """`keys` are those of the dataset block."""
    is_regression = found.task == "regression"
    loss = "squared" if is_regression else "logistic" if found.classes == 2 else "softmax"
    weights = len(found.features) * (found.classes if found.classes > 2 else 1)
    wide = found.is_sparse and weights > _WIDE
    lines = [
        "# Which optimizer fits this data best? Each one's learning rate is tuned.",
        "dataset:",
        *(f"  {key}: {_flow(value)}" for key, value in keys.items()),
        *(f"  {line}" for remark in (*_columns(found), *warnings(found)) for line in _comment(remark)),
        *_comment(f"{found.reason[0].upper()}{found.reason[1:]}."),
        f"model: {'linear_regressor' if is_regression else 'linear_classifier'}",
        f"loss: {loss}",
        f"optimizer: {_SPARSE_OPTIMIZERS if wide else _OPTIMIZERS}",
        "training:",
        *(["  epochs: 10  # a short first run, for a model this large; the default is 50"] if weights > _HUGE else []),
        "  schedule: linear  # the rate decays to zero, which quiets the noise of the last steps",
        f"seeds: {3 if weights > _HUGE else 5}",
    ]
    return "\n".join(lines) + "\n"


def warnings(found: Survey) -> Iterator[str]:
    """What the user should look at before trusting a run."""
    for marker in found.markers:
        seen = f"{marker.text} stands far from the other values of {first_few(marker.columns, 3)}"
        if marker.is_sure:
            yield f"{seen}, so its {marker.cells:,} cells are read as missing. If it is real, take it out of `missing`."
        else:
            yield f"{seen}. If it means a missing value in every column, add `missing: [{marker.text}]`."
    if leaks := list(found.leaks):
        listed = first_few([f"{name} ({likeness:.3f})" for name, likeness in found.leaks.items()], 5)
        yield (
            f"Nearly repeats the target (1 is a copy): {listed}. "
            f"If it is unknown when you predict, add `drop: {_flow(leaks[:5])}`."
        )
    if codes := list(found.codes):
        yield f"Named like codes, but read as amounts. If they are categories, add `categorical: {_flow(codes)}`."
    if dates := list(found.dates):
        yield f"Named like dates, but read as amounts. To leave them out like other dates, add `drop: {_flow(dates)}`."
    if found.rows < _FEW_ROWS:
        yield f"With only {found.rows} rows, held-out scores are rough; `split: none` trains on all rows."


def _columns(found: Survey) -> Iterator[str]:
    shown = _MOST_LISTED if found.target is not None else 5
    yield f"Features ({len(found.features):,}): {first_few(found.features, shown)}"
    if found.left_out:
        reasons = [f"{name} ({reason})" for name, reason in found.left_out.items()]
        yield f"Left out: {first_few(reasons, _MOST_LISTED)}"


def _flow(value: Any) -> str:
    listed = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, allow_unicode=True, width=math.inf)
    return listed.strip()[1:-1]


def printable(text: str) -> str:
    """With line breaks and control characters written as escapes."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _comment(text: str) -> list[str]:
    wrapped = textwrap.wrap(printable(text), 110, subsequent_indent="  ", break_on_hyphens=False)
    return [f"# {line}" for line in wrapped]
