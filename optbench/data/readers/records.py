"""Delimited text as rows of cells: what separates them, and which line each row is on."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from optbench.data.cells import is_number, tidy, tidy_row
from optbench.data.numerals import numeral
from optbench.data.readers.decoding import Utf8
from optbench.errors import InputError

SPACES = " "
NO_SEPARATOR = "\x1f"
_SEPARATORS = "\t;|,，"  # commas come late, since they also occur inside numbers
_NAMED = {"tab": "\t", "\\t": "\t", "space": SPACES, "spaces": SPACES, "whitespace": SPACES, "\\s+": SPACES}
_NAMED |= {"comma": ",", "semicolon": ";", "pipe": "|"}
_aligned_cells = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)').findall
_LONGEST_CELL = 2**26


@dataclass(frozen=True)
class Records:
    """UTF-8 text, read from the line after `skipped`."""

    text: Utf8
    source: str
    separator: str
    skipped: int = 0

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self.text.open(), "utf-8", newline="") as stream:
            yield from islice(stream, self.skipped, None)

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """The first line's number and the cells, as typed, of each row that is not empty."""
        return ((line, cells) for line, cells in self.with_empty_rows() if any(map(tidy, cells)))

    def with_empty_rows(self) -> Iterator[tuple[int, list[str]]]:
        for line, cells in enumerate(map(_split_aligned, self.lines()), 1) if self.separator == SPACES else self._csv():
            yield self.skipped + line, cells

    def head(self, size: int) -> list[tuple[int, list[str]]]:
        return [(line, tidy_row(cells)) for line, cells in islice(self, size)]

    def _csv(self) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(_LONGEST_CELL)
        reader = csv.reader(self.lines(), delimiter=self.separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self.source}, line {self.skipped + line}: {error}. Is a quote left open?") from error


def _split_aligned(line: str) -> list[str]:
    if '"' not in line:
        return line.split()
    return [bare or quoted.replace('""', '"') for quoted, bare in _aligned_cells(line)]


def stated_separator(stated: str) -> str:
    separator = _NAMED.get(stated.lower(), stated)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f'`sep` must be one character, "tab" or "space", not "{stated}".', "dataset.sep")
    return separator


def find_separator(text: Utf8, source: str, skipped: int) -> str:
    """The separator that gives the most rows the same number of cells."""
    start = Utf8("".join(islice(Records(text, source, SPACES, skipped).lines(), 60)).encode())
    samples = {each: [cells for _, cells in Records(start, source, each)] for each in _SEPARATORS + SPACES}

    def agreeing(separator: str) -> int:
        widths = Counter(len(cells) for cells in samples[separator] if len(cells) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=agreeing)
    if 2 * agreeing(best) < agreeing(SPACES):
        return SPACES
    if not agreeing(best):
        return NO_SEPARATOR
    # Columns aligned with spaces may hold a tab as well, or decimal commas.
    runs = [cell for cell in samples[best][-1] if len(cell.split()) > 1 and not numeral(tidy(cell))]
    if best == "\t":
        aligned = any(all(map(is_number, cell.split())) for cell in runs)
    else:
        aligned = bool(runs) and all(map(numeral, samples[SPACES][-1]))
    return SPACES if aligned and agreeing(SPACES) >= agreeing(best) else best
