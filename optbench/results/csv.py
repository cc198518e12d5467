"""CSV in which users' text stays text: a spreadsheet would run a cell that begins like a formula."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

# Text that already begins with the guard gets one more, so that reading can undo it exactly.
_RISKY = r"^(?='*[=+\-@\t\r])"
_GUARDED = r"^'(?='*[=+\-@\t\r])"


def _guard(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    text = pd.Series([cell for cell in cells.unique() if isinstance(cell, str)], dtype=object)
    text = text[pd.to_numeric(text, errors="coerce").isna()]  # a label such as -1 is a harmless number
    changed = {old: new for old, new in zip(text, text.str.replace(_RISKY, "'", regex=True), strict=True) if old != new}
    return cells.astype(object).map(lambda cell: changed.get(cell, cell)) if changed else cells


def csv_text(frame: pd.DataFrame) -> str:
    guarded = pd.DataFrame({i: _guard(frame.iloc[:, i]) for i in range(frame.shape[1])})
    header = list(_guard(pd.Series(frame.columns, dtype=object)))
    return str(guarded.to_csv(index=False, header=header or False, lineterminator="\n"))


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
