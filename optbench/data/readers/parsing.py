"""The bulk of a delimited file, through Arrow: from text to batches of cells."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from optbench.data.cells import is_number, tidy
from optbench.data.numerals import decimal_marks, numeral
from optbench.data.readers.heading import is_footer
from optbench.data.readers.parsed import GAPS, Parsed, release_memory, string_array
from optbench.data.readers.records import SPACES, Records
from optbench.data.rows import numbered_columns
from optbench.errors import InputError

_BLANK = r"^[\s\pZ\x00\x{200b}\x{200e}\x{200f}\x{feff}]*$"
_BLOCK_BYTES = 2**19  # Arrow converts a block column by column, so one should fit in a core's cache
_BLOCKS_A_PIECE = 8


def plain_types(sample: Sequence[Sequence[str]], width: int, as_text: Collection[int]) -> dict[int, pa.DataType]:
    """The columns that begin as whole numbers, or with an undoubted decimal point. Arrow checks the rest of each."""
    types, gaps = {}, set(GAPS)
    for index, column in enumerate(islice(zip_longest(*sample, fillvalue=""), width)):
        cells = [cell for cell in column if cell not in gaps]
        if index in as_text or not cells:
            continue
        if all(cell.removeprefix("-").isdigit() for cell in cells):
            types[index] = pa.int64()
        elif all(map(is_number, cells)) and decimal_marks(map(numeral, cells[:20])):
            types[index] = pa.float64()
    return types


def cells_of(body: Records, header: Sequence[str] | None, width: int, plain: dict[int, pa.DataType]) -> Parsed:
    """The rows that are not empty. Columns have their `plain` types if every cell fits, and else are strings."""
    quoted = body.text.has_quotes
    # Arrow knows neither aligned columns nor a quote that follows padding.
    if body.separator != SPACES and body.separator.isascii() and not (quoted and f'{body.separator} "' in body.text):
        for types in [plain, {}] if plain else [{}]:
            with suppress(pa.ArrowInvalid):  # of a ragged row, the slower parser can name the line
                batches = _batches(body, [types.get(index, pa.string()) for index in range(width)], quoted)
                return Parsed.gather(((_without_empty_rows(batch, types), share) for batch, share in batches), types)
    rows, names = _even_rows(body, header, width), numbered_columns(width)
    runs = iter(lambda: list(islice(rows, 2**14)), [])
    columns = (list(map(string_array, zip(*run, strict=True))) for run in runs)
    return Parsed.gather(((pa.record_batch(each, names=names), 1) for each in columns), {})


def _batches(body: Records, types: list[pa.DataType], quoted: bool) -> Iterator[tuple[pa.RecordBatch, float]]:
    """In order, each with the share of the file that it completes.

    Pieces are parsed side by side and handed on at once, so Arrow never holds the whole table. Only where quotes
    may hide a line's end is the file one piece, for Arrow to divide.
    """
    names, block = numbered_columns(len(types)), max(_BLOCK_BYTES * (1 + quoted), 2**12 * len(types))
    options = (
        csv.ReadOptions(column_names=names, block_size=block, use_threads=quoted),
        csv.ParseOptions(delimiter=body.separator, quote_char=quoted and '"', newlines_in_values=quoted),
        csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), null_values=GAPS, check_utf8=False),
    )
    cuts, content = _cuts(body, None if quoted else block * _BLOCKS_A_PIECE), body.text.content

    def parse(start: int, end: int) -> list[pa.RecordBatch]:
        piece = source.get_stream(start, end - start)
        piece = piece if quoted else pa.BufferReader(piece.read_buffer(end - start))
        return csv.read_csv(piece, *options).to_batches()[::-1]

    source = pa.BufferReader(content) if isinstance(content, bytes) else pa.OSFile(str(content.path))
    with source, ThreadPoolExecutor(pa.cpu_count()) as pool:
        for start, end, batches in zip(cuts, cuts[1:], pool.map(parse, cuts, cuts[1:]), strict=False):
            rows = left = sum(map(len, batches))
            while left:
                left -= len(batches[-1])
                if quoted and len(batches) % 16 == 0:
                    release_memory()
                yield batches.pop(), (end - cuts[0] - (end - start) * left / rows) / (cuts[-1] - cuts[0])


def _cuts(body: Records, piece_bytes: int | None) -> list[int]:
    """Where the rows begin, the ends of some lines that far apart, and where the text ends."""
    with body.text.open() as stream:
        above = islice(replace(body, skipped=0).lines(), body.skipped)
        cuts = [stream.tell() + sum(len(line.encode()) for line in above)]
        end = stream.seek(0, 2)
        while cuts[-1] < end:
            stream.seek(cuts[-1] + (piece_bytes or end))
            stream.readline()
            cuts.append(min(stream.tell(), end))
    return cuts


def _even_rows(body: Records, header: Sequence[str] | None, width: int) -> Iterator[list[str]]:
    """Rows may differ in their empty last cells, but in nothing else."""
    needed = max((index + 1 for index, name in enumerate(header or ()) if name), default=width)
    for line, cells in body:
        fits = len(cells) >= needed and not any(map(tidy, cells[width:]))
        if not fits and not (len(cells) == 1 and is_footer([tidy(cells[0])], [])):
            raise InputError(
                f"{body.source}, line {line} has {len(cells)} cell{'s' * (len(cells) > 1)}, but "
                f"{'the header' if header else 'the first row'} has {width}. Give every row the same cells, "
                "and close any open quote. If other lines stand above the table, set `skip_rows`."
            )
        yield cells[:width] + [""] * (width - len(cells))


def _without_empty_rows(batch: pa.RecordBatch, typed: Collection[int]) -> pa.RecordBatch:
    empty = None
    for index in (*typed, *set(range(batch.num_columns)).difference(typed)):
        column = batch.column(index)
        blank = pc.match_substring_regex(column, _BLANK) if column.type == pa.string() else column.is_null()
        empty = blank if empty is None else pc.and_(empty, blank)
        if not empty.true_count:
            return batch
    if typed:
        raise pa.ArrowInvalid("only as strings does an empty row differ from a row of NA")
    return batch.filter(pc.invert(empty))
