"""The real datasets that scikit-learn ships, read from its files: importing it would outlast a small run."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from optbench.data.rows import Rows, Text

_NUCLEUS = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave points", "symmetry", "fractal dimension"),
)
_WINE = (
    *("alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols", "flavanoids"),
    *("nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue", "od280/od315_of_diluted_wines", "proline"),
)


def _file(name: str) -> Path:
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("scikit-learn is not installed")
    return Path(package.origin).parent / "datasets" / "data" / name


def _labelled(file: str, columns: tuple[str, ...], classes: tuple[str, ...], heading: int = 1) -> Rows:
    table = np.loadtxt(_file(file), delimiter=",", skiprows=heading)
    return Rows(columns, table[:, :-1].copy(), Text(classes, table[:, -1].astype(int)))


def breast_cancer() -> Rows:
    columns = tuple(form.format(name) for form in ("mean {}", "{} error", "worst {}") for name in _NUCLEUS)
    return _labelled("breast_cancer.csv", columns, ("malignant", "benign"))


def iris() -> Rows:
    columns = tuple(f"{part} {side} (cm)" for part in ("sepal", "petal") for side in ("length", "width"))
    return _labelled("iris.csv", columns, ("setosa", "versicolor", "virginica"))


def wine() -> Rows:
    return _labelled("wine_data.csv", _WINE, ("class_0", "class_1", "class_2"))


def digits() -> Rows:
    columns = tuple(f"pixel_{row}_{column}" for row in range(8) for column in range(8))
    return _labelled("digits.csv.gz", columns, tuple("0123456789"), heading=0)


def diabetes() -> Rows:
    """In the units of Efron et al. (2004) and of `load_diabetes`: centred columns of length one."""
    raw = np.loadtxt(_file("diabetes_data_raw.csv.gz"))
    numbers = (raw - raw.mean(axis=0)) / raw.std(axis=0) / np.sqrt(len(raw))
    columns = ("age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6")
    return Rows(columns, numbers, np.loadtxt(_file("diabetes_target.csv.gz")))


BUNDLED = {read.__name__: read for read in (breast_cancer, iris, wine, digits, diabetes)}
