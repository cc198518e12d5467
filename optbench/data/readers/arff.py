"""Weka's ARFF, with dense or sparse rows. What the header declares is believed."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from optbench.data.cells import NUMBER, is_number, tidy
from optbench.data.readers.decoding import Utf8, decoded
from optbench.data.readers.file import File
from optbench.data.rows import Column, Text
from optbench.data.spec import DatasetSpec
from optbench.data.table import Table
from optbench.errors import InputError

MOST_CELLS = 200_000_000
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+").match
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+).*)", re.I).fullmatch
_CELLS = re.compile(rf"(?:^|(?<=,))((?:\s*+(?:\d++\s++)?(?:{_QUOTED}))?[^,]*+)").findall
_SPACED_CELLS = re.compile(rf"{_QUOTED}|\S+").findall
_PAIR = re.compile(r"\s*(\d{1,9})\s+(\S.*)").fullmatch
_IS_QUOTED = re.compile(_QUOTED).fullmatch
_ARE_BARE_NUMBERS = re.compile(rf"(?: *+(?:{NUMBER}|\?) *+(?:\n|\Z))++(?<!\n)", re.ASCII).fullmatch
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_NUMERIC = ("numeric", "real", "integer")


@dataclass(frozen=True)
class _Attribute:
    kind: str
    levels: tuple[str, ...] = ()

    @property
    def default(self) -> str:
        """What a sparse row means by leaving this attribute out."""
        return "0" if self.kind in _NUMERIC else repr(self.levels[0]) if self.levels else "?"


def read_table(file: File, spec: DatasetSpec, known_names: Collection[str] = ()) -> Table:
    path = file.path
    text, notes = decoded(file, spec.encoding)
    lines = _lines(text)
    attributes = _header(path, lines)
    body = list(lines)
    if not body:
        raise InputError(f"{path.name} has no rows after @data.")
    if len(body) * len(attributes) > MOST_CELLS:
        raise InputError(f"{path.name} has more than {MOST_CELLS:,} cells, zeros included. Save it as LIBSVM.")
    places = [f"{path.name}, line {number}" for number, _ in body]
    defaults = [attribute.default for attribute in attributes.values()]
    rows = [_row(line, defaults, place) for (_, line), place in zip(body, places, strict=True)]
    columns = {
        name: _column(name, attribute, cells, places)
        for (name, attribute), cells in zip(attributes.items(), zip(*rows, strict=True), strict=True)
    }
    nominal = frozenset(name for name, attribute in attributes.items() if attribute.kind == "nominal")
    return Table(columns, places.__getitem__, tuple(notes), source=path.name, categorical=nominal)


def declared_kind(file: File, spec: DatasetSpec, name: str) -> str | None:
    """One of "numeric", "nominal", "string" and "date"."""
    attribute = _header(file.path, _lines(decoded(file, spec.encoding)[0])).get(name)
    return None if attribute is None else "numeric" if attribute.kind in _NUMERIC else attribute.kind


def _lines(text: Utf8) -> Iterator[tuple[int, str]]:
    """Each line that says something, with its number and without its comment."""
    with io.TextIOWrapper(text.open(), "utf-8") as stream:
        for number, line in enumerate(stream, 1):
            if "%" in line and (content := _BEFORE_COMMENT(line)):
                line = content[0]
            if line := line.strip():
                yield number, line


def _header(path: Path, lines: Iterator[tuple[int, str]]) -> dict[str, _Attribute]:
    attributes: dict[str, _Attribute] = {}
    for number, line in lines:
        place = f"{path.name}, line {number}"
        if line.lower() == "@data" and attributes:
            return attributes
        if line.lower().startswith("@relation"):
            continue
        while "{" in line and "}" not in line and (more := next(lines, None)):  # a long list of values may wrap
            line += f" {more[1]}"
        if not (match := _ATTRIBUTE(line)):
            raise InputError(f'{place}: cannot read "{line[:40]}". Expected `@attribute NAME TYPE`, or `@data`.')
        name, kind = _unquoted(match[1]), (match[3] or "nominal").lower()
        if kind not in (*_NUMERIC, "string", "date") and match[2] is None:
            raise InputError(f'{place}: type "{kind}" is not supported. Use numeric, string, date or {{a, b}}.')
        if name in attributes:
            raise InputError(f'{place}: a second attribute is named "{name}". Give each a name of its own.')
        levels = () if match[2] is None else _CELLS(match[2]) if "," in match[2] else _SPACED_CELLS(match[2])
        attributes[name] = _Attribute(kind, tuple(map(_unquoted, levels)))
    raise InputError(f"{path.name} has no `@data` line, so it is not a whole ARFF file.")


def _row(line: str, defaults: list[str], place: str) -> list[str]:
    if line.startswith("{"):
        return _sparse_row(line, defaults, place)
    cells = _CELLS(line) if "'" in line or '"' in line else line.split(",")
    if len(cells) == 1:
        cells = _SPACED_CELLS(line)
    elif len(cells) == len(defaults) + 1 and not cells[-1]:
        cells.pop()
    if len(cells) != len(defaults):
        advice = "Row weights are not supported." if line.endswith("}") else "Write ? for a missing one."
        raise InputError(f"{place} has {len(cells)} values, but {len(defaults)} attributes are declared. {advice}")
    return cells


def _sparse_row(line: str, defaults: list[str], place: str) -> list[str]:
    row, seen = defaults.copy(), set()
    if not line.endswith("}"):
        raise InputError(f"{place}: a sparse row must end with }}.")
    for pair in _CELLS(line[1:-1]) if line[1:-1].strip() else ():
        if not (match := _PAIR(pair)) or (index := int(match[1])) >= len(row) or index in seen:
            raise InputError(
                f'{place}: cannot read "{pair.strip()[:30]}". A sparse row is like {{0 1.5, 3 yes}}, with '
                f"each index from 0 to {len(row) - 1} at most once, and no row weight."
            )
        row[index] = match[2]
        seen.add(index)
    return row


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if not _IS_QUOTED(cell):
        return tidy(cell)
    return tidy(re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1]))


def _column(name: str, attribute: _Attribute, cells: Sequence[str], places: Sequence[str]) -> Column:
    if attribute.kind in _NUMERIC and _ARE_BARE_NUMBERS(joined := "\n".join(cells)):
        return np.array(list(map(float, joined.replace("?", "nan").split("\n"))))
    column = Text.of(cells)
    column = column.renamed(["" if level.strip() == "?" else _unquoted(level) for level in column.levels])
    declared = set(attribute.levels)
    for code, level in enumerate(column.levels):
        if level and attribute.kind in _NUMERIC and not is_number(level):
            fault = "is not a number. Mend it, or write ? for a missing value"
        elif level and attribute.kind == "nominal" and level not in declared:
            fault = "is not among the attribute's declared values. Mend it, or declare it"
        else:
            continue
        raise InputError(f'{places[int((column.codes == code).argmax())]}, column "{name}": "{level}" {fault}.')
    if attribute.kind in _NUMERIC:
        return np.array([float(level or "nan") for level in column.levels])[column.codes]
    return column
