"""What `optbench.run` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from optbench.errors import InputError, suggestion
from optbench.results.models import Model

_SHOWN = ("problem", "optimizer", "rank", "lr", "objective", "gap", "seconds", "test_accuracy", "test_rmse", "note")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An experiment's tables, with the columns of the CSV files of the same names."""

    name: str
    verdict: str
    metrics: pd.DataFrame
    curves: pd.DataFrame
    trials: pd.DataFrame
    optima: pd.DataFrame
    comparison: pd.DataFrame
    config: str  # the resolved YAML
    notices: tuple[str, ...]  # what the command line would have said on the way
    folder: Path | None
    _models: Mapping[str, Model]
    _winners: tuple[str, ...]

    def coefficients(self, run: str | None = None) -> pd.DataFrame:
        """Of a run in `metrics`, by default the winner, in the data's own units.

        A row for each feature, then "(intercept)"; one column, "coefficient", or else one for each class.
        """
        if run is None and len(self._winners) != 1:
            raise InputError("there is no single winner. Name a run from the column `run` of the metrics.")
        run = self._winners[0] if run is None else run
        if run not in self._models:
            raise InputError(f'no run "{run}" ended with a model. {suggestion(str(run), self._models)}')
        model = self._models[run]
        coef, intercept = model.preparation.in_file_units(model.weights[:, :-1], model.weights[:, -1])
        return pd.DataFrame(
            np.vstack([coef.T, intercept]),
            index=pd.Index([*model.preparation.features, "(intercept)"], name="feature"),
            columns=["coefficient"] if len(coef) == 1 else list(model.classes),
        )

    @property
    def _summary(self) -> pd.DataFrame:
        shown = self.comparison.filter(_SHOWN)
        return shown.loc[:, (shown.notna() & shown.ne("")).any()]

    def __repr__(self) -> str:
        table = self._summary.to_string(index=False, na_rep="", max_rows=60)
        return f"{self.name}: {self.verdict}\n{table}"

    def _repr_html_(self) -> str:
        table = self._summary.to_html(index=False, na_rep="", max_rows=60, border=0)
        return f"<p><b>{escape(self.name)}</b>: {escape(self.verdict)}</p>{table}"
