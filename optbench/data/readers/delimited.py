"""CSV and its kin: commas, semicolons, tabs, pipes or aligned spaces, with or without a header."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from optbench.data.cells import folded, is_number, plainly, tidy
from optbench.data.columns import type_tables
from optbench.data.dataset import Task
from optbench.data.numerals import stated_decimal
from optbench.data.readers import parsing
from optbench.data.readers.decoding import Utf8, decoded
from optbench.data.readers.file import File
from optbench.data.readers.grid import named_table, table_in_grid
from optbench.data.readers.heading import SAMPLE_ROWS, Cells, find_heading, is_footer, rows_to_skip
from optbench.data.readers.parsed import release_memory
from optbench.data.readers.records import NO_SEPARATOR, SPACES, Records, find_separator, stated_separator
from optbench.data.rows import Rows, Schema, Text, numbered_columns
from optbench.data.spec import DatasetSpec
from optbench.data.table import Table
from optbench.errors import InputError


@dataclass(frozen=True)
class _Layout:
    """What the first rows tell about a file."""

    body: Records  # from the first row of data
    header: list[str] | None
    sample: list[Cells]
    notes: list[str]

    def locate(self, row: int) -> str:
        line, _ = next(islice(self.body, row, None))
        return f"{self.body.source}, line {line}"


def read(files: Sequence[File], spec: DatasetSpec, task: Task, like: Schema | None = None) -> list[Rows]:
    tables: list[Table] = []
    known_names, as_typed = (like.names, (*like.text, *like.ids)) if like else ((), ())
    for file in files:
        with file.blamed():
            tables.append(read_table(file, spec, known_names, as_typed, labelled=task == "classification"))
        if not known_names:
            known_names = tuple(tables[0].columns)
            as_typed = tuple(name for name, column in tables[0].columns.items() if isinstance(column, Text))
    with files[0].blamed():
        rows = type_tables(tables, spec, task, like)
    del tables
    release_memory()
    return rows


def read_table(
    file: File,
    spec: DatasetSpec,
    known_names: Sequence[str] = (),
    as_typed: Collection[str] = (),
    labelled: bool = False,
) -> Table:
    """A file's columns. Those in `as_typed`, or in `categorical`, stay text even if they hold only numbers."""
    text, notes = decoded(file, spec.encoding)
    layout = _inspect(text, file.path.name, spec, known_names)
    width = len(layout.header or layout.sample[0])
    if width == 1 and known_names and layout.body.separator == NO_SEPARATOR:  # where an empty line is a cell
        lines, grid = zip(*replace(layout.body, skipped=0).with_empty_rows(), strict=True)
        source = file.path.name
        table = table_in_grid(grid, spec, source, lambda row: f"{source}, line {lines[row]}", known_names)
        return replace(table, notes=(*notes, *table.notes))
    notes += layout.notes
    groups = [spec.split.group] if spec.split and spec.split.group else []
    text_columns = _positions([*as_typed, *spec.categorical, *groups], layout.header, known_names, width)
    if labelled and not known_names:
        targets = _positions([spec.target], layout.header, (), width) if spec.target else {width - 1}
        text_columns = {*text_columns, *(at for at in targets if _holds_codes(layout.sample, at))}
    plain = {} if stated_decimal(spec) == "," else parsing.plain_types(layout.sample, width, text_columns)
    cells = parsing.cells_of(layout.body, layout.header, width, plain)
    while len(cells) > 1:
        above = [*layout.sample[: len(cells) - 1], cells.row(-2)]
        if not is_footer(cells.row(-1), above, is_training=not known_names):
            break
        cells = cells.without_last_row()
        notes.append(f"skipped a total or remark below the {len(cells):,} rows")

    usual_decimal = None if layout.body.separator == ";" else "."
    columns, marks = cells.take_columns(text_columns, stated_decimal(spec))
    release_memory()
    table = named_table(layout.header, columns, file.path.name, layout.locate, notes, known_names)
    _refuse_open_quotes(table, layout.body.separator, width)
    if len(table.columns) < 2 and not known_names:
        raise InputError(f"{table.source} has one column. Set `sep` to what separates its cells.")
    return replace(
        table, decimal_marks=marks, usual_decimal=usual_decimal, backing=cells.numbers if cells.plain else None
    )


def _holds_codes(sample: Sequence[Sequence[str]], place: int) -> bool:
    """Whether reading a column as numbers would change its spelling, as from 007 to 7."""
    cells = [row[place] for row in sample if place < len(row)]
    return any(is_number(cell) and plainly(float(cell)) != cell for cell in cells)


def _positions(asked: Collection[str], header: Cells | None, known_names: Sequence[str], width: int) -> set[int]:
    """Wherever these columns may turn out to be. A column kept as text in vain only costs time."""
    keys = set(map(folded, asked))
    namings = [header or known_names, numbered_columns(width)]
    if not header and len(known_names) > width:  # the target is absent, from some place
        namings.append(known_names[1:])
    return {index for names in namings for index, name in enumerate(names) if folded(name) in keys}


def _inspect(text: Utf8, source: str, spec: DatasetSpec, known_names: Collection[str]) -> _Layout:
    first_line = next(Records(text, source, SPACES).lines(), "").strip()
    skipped = rows_to_skip(re.split(r'"?\s*[,;|\s]\s*"?', first_line.strip('"')), spec, known_names)
    if announced := re.fullmatch(r'"?sep=(.)"?', first_line):  # as Excel reads it
        skipped = max(1, skipped)
    if stated := spec.sep or (announced and announced[1]):
        separator = stated_separator(stated)
    elif folded(first_line.strip('"')) in map(folded, known_names):
        separator = NO_SEPARATOR
    else:
        separator = find_separator(text, source, skipped)
    if separator in ";\t|" and first_line.rstrip(",").endswith(separator) and first_line.endswith(","):
        # Padding, from being saved again as if commas separated it.
        text = Utf8(re.sub(rb"(?<!,),++(?![^\r\n])", b"", b"".join(text.blocks())))

    records = Records(text, source, separator, skipped)
    head = records.head(SAMPLE_ROWS)
    rows: list[Cells] = [cells for _, cells in head]
    heading = find_heading(rows, spec, source, known_names)
    sample = rows[heading.first_row :]
    header = None if heading.header is None else _fitted(list(rows[heading.header]), sample)
    return _Layout(replace(records, skipped=head[heading.first_row][0] - 1), header, sample, heading.notes())


def _fitted(header: list[str], rows: Sequence[Cells]) -> list[str]:
    """The header with a cell for each column, where its writer is known to have added or omitted one."""
    width = len(rows[0])
    if header[0] == "#" and len(header) == width + 1:  # numpy.savetxt
        return header[1:]
    header[0] = header[0].removeprefix("# ") if not header[0].startswith("# of") else header[0]
    while len(header) > width and not header[-1]:
        header.pop()
    if len(header) < width and not any(any(row[len(header) :]) for row in rows):
        return header + [""] * (width - len(header))
    firsts = [row[0] for row in rows]
    row_names = not any(map(is_number, firsts)) or firsts == [str(row + 1) for row in range(len(rows))]
    if all(len(row) == len(header) + 1 for row in rows) and row_names and len(set(firsts)) == len(rows) > 2:
        return ["", *header]  # R's write.table
    return header


def _refuse_open_quotes(table: Table, separator: str, width: int) -> None:
    """A quote that is never closed turns the rows below it into one cell."""

    def holds_rows(cell: str) -> bool:
        if "\n" not in cell:
            return False
        _, *lines = cell.rstrip().split("\n")
        whole = lines if cell.endswith("\n") else lines[:-1]
        return bool(whole) and all(line.count(separator) == width - 1 > 0 for line in whole if tidy(line))

    for name, column in table.columns.items():
        if isinstance(column, Text) and any(bad := list(map(holds_rows, column.levels))):
            row = min(column.codes.tolist().index(code) for code, is_bad in enumerate(bad) if is_bad)
            raise InputError(f'{table.locate(row)}, column "{name}": a quote is left open. Close or remove it.')
