"""CSV in which users' text stays text: a spreadsheet would run a cell that begins like a formula."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

# Text that already begins with the guard gets one more, so that reading can undo it exactly.
_RISKY = re.compile(r"'*[=+\-@\t\r]")
_GUARDED = r"^'(?='*[=+\-@\t\r])"


def _guard(cell: object) -> object:
    is_risky = isinstance(cell, str) and _RISKY.match(cell)
    # A label such as -1 is a harmless number.
    return f"'{cell}" if is_risky and pd.isna(pd.to_numeric(cell, errors="coerce")) else cell


def csv_text(frame: pd.DataFrame) -> str:
    guarded = frame.copy(deep=False)
    for at, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            cells = frame.iloc[:, at]
            if changed := {cell: new for cell in cells.unique() if (new := _guard(cell)) is not cell}:
                guarded.isetitem(at, pd.Series([changed.get(cell, cell) for cell in cells], frame.index, object))
    header = [_guard(name) for name in frame.columns]
    return str(guarded.to_csv(index=False, header=header or False, lineterminator="\n"))


def write_plain_csv(frame: pd.DataFrame, path: Path) -> None:
    """For a long table whose only text is run ids, which need neither guard nor quotes. Ten times as quick."""
    import pyarrow as pa
    from pyarrow import csv

    options = csv.WriteOptions(quoting_style="none", quoting_header="none")
    csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False, nthreads=1), str(path), options)


def read_csv(path: Path, text_columns: Collection[str]) -> pd.DataFrame:
    """Read what `csv_text` wrote. Text columns stay text even if they hold "1" or "NA"; numbers are exact."""
    frame = pd.read_csv(
        path,
        dtype=dict.fromkeys(text_columns, str),
        keep_default_na=False,
        na_values=[""],
    )
    for name in frame.columns.intersection(list(text_columns)):
        frame[name] = frame[name].fillna("").str.replace(_GUARDED, "", regex=True)
    return frame
