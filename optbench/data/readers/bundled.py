"""The real datasets that scikit-learn ships, read from its files: importing it would outlast a small run."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from optbench.data.rows import Rows, Text

_NUCLEUS = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave points", "symmetry", "fractal dimension"),
)


def _file(name: str) -> Path:
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("scikit-learn is not installed")
    return Path(package.origin).parent / "datasets" / "data" / name


def breast_cancer() -> Rows:
    table = np.loadtxt(_file("breast_cancer.csv"), delimiter=",", skiprows=1)
    columns = tuple(form.format(name) for form in ("mean {}", "{} error", "worst {}") for name in _NUCLEUS)
    return Rows(columns, table[:, :-1].copy(), Text(("malignant", "benign"), table[:, -1].astype(int)))


def diabetes() -> Rows:
    """In the units of Efron et al. (2004) and of `load_diabetes`: centred columns of length one."""
    raw = np.loadtxt(_file("diabetes_data_raw.csv.gz"))
    numbers = (raw - raw.mean(axis=0)) / raw.std(axis=0) / np.sqrt(len(raw))
    columns = ("age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6")
    return Rows(columns, numbers, np.loadtxt(_file("diabetes_target.csv.gz")))


BUNDLED = {"breast_cancer": breast_cancer, "diabetes": diabetes}
