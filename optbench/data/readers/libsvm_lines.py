"""Check and convert a block of LIBSVM lines, all at once, through Arrow."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from optbench.data.cells import NUMBER
from optbench.data.readers.parsed import string_array
from optbench.errors import InputError

LARGEST_INDEX = 50_000_000
_LINE = re.compile(rf"\s*+{NUMBER}(?:\s++qid:\d++)?+(?:\s++\d++:{NUMBER})*+\s*+", re.ASCII)
# Arrow never backtracks, so it has no possessive repeats; and its \s lacks the vertical tab.
_WHOLE_LINE = "^" + re.sub(r"(?<=[?*+])\+", "", _LINE.pattern).replace(r"\s", r"[\s\v]") + "$"
_NO_LABEL = r"^\s*(?:qid|\d+):"
_ONE_NUMBER_A_LINE = bytes.maketrans(b": \t\r\f\v", b"\n" * 6)


def parse_lines(source: str, lines: list[str], first_line: int, needs_labels: bool) -> tuple[np.ndarray, ...]:
    """The rows' labels and counts of pairs, the pairs' indices and values, and the rows' line numbers."""
    text, unlabelled = _without("#", ".*", string_array(lines)), np.zeros(len(lines), bool)
    if not needs_labels:
        unlabelled = _flags(pc.match_substring_regex(text, _NO_LABEL))
        text = pc.replace_substring_regex(text, _NO_LABEL, r"0 \0") if unlabelled.any() else text
    is_row = _flags(fits := pc.match_substring_regex(text, _WHOLE_LINE))
    for place in np.flatnonzero(~is_row):
        if (content := text[place].as_py()).strip():
            raise InputError(
                f'{source}, line {first_line + place}: cannot read "{_first_fault(content)}". A LIBSVM line is a '
                "numeric label and then pairs, such as `1 3:0.5 7:1`. If this file is a table, set `format: csv`."
            )
    words, ends = _laid_out(_without("q", r"id:\d+", text.filter(fits)))
    counts = np.diff(np.flatnonzero(np.frombuffer(words, np.uint8) == ord(":")).searchsorted(ends))
    numbers, firsts = _numbers(words), np.cumsum(2 * counts + 1) - (2 * counts + 1)
    labels, (indices, values) = numbers[firsts], np.delete(numbers, firsts).reshape(-1, 2).T
    labels[unlabelled[is_row]] = np.nan
    line_of_row = first_line + np.flatnonzero(is_row)
    for bad, per_row, fault in [
        (indices > LARGEST_INDEX, counts, f"an index is above the limit of {LARGEST_INDEX:,}. Renumber the features"),
        (np.isinf(values), counts, "a value is too large for float64. Mend it"),
        (np.isinf(labels), np.ones_like(counts), "the label is too large for float64. Mend it"),
    ]:
        if bad.any():
            raise InputError(f"{source}, line {np.repeat(line_of_row, per_row)[bad.argmax()]}: {fault}.")
    return labels, counts, indices.astype(np.int32), values, line_of_row


def _laid_out(text: Any) -> tuple[bytes, np.ndarray]:
    """The lines as one run of bytes, and the places between them."""
    ends = np.frombuffer(text.buffers()[1], np.int32)[: len(text) + 1]
    return bytes(text.buffers()[2][: ends[-1]]), ends


def _without(start: str, rest: str, text: Any) -> Any:
    """Looking for the pattern's first letter is far quicker than replacing nothing."""
    return pc.replace_substring_regex(text, start + rest, "") if start.encode() in _laid_out(text)[0] else text


def _flags(answers: Any) -> np.ndarray:
    return np.from_dlpack(answers.cast(pa.uint8())) > 0  # to_numpy imports pandas


def _first_fault(line: str) -> str:
    """The text from the start of the first word that does not belong."""
    end = good.end() if (good := _LINE.match(line)) else 0
    start = max(line.rfind(" ", 0, end), line.rfind("\t", 0, end)) + 1
    return line[start:].strip()[:30]


def _numbers(words: bytes) -> np.ndarray:
    if not words:
        return np.empty(0)
    table = csv.read_csv(
        pa.py_buffer(words.translate(_ONE_NUMBER_A_LINE)),
        csv.ReadOptions(column_names=["number"], block_size=2**18),
        convert_options=csv.ConvertOptions(column_types={"number": pa.float64()}),
    )
    return np.concatenate([np.from_dlpack(chunk) for chunk in table["number"].chunks])
