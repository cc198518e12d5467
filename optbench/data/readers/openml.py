"""A dataset on OpenML, through scikit-learn's fetcher and its cache."""

import socket
import warnings
from typing import Any

import numpy as np

from optbench.data.columns import type_tables
from optbench.data.dataset import Task
from optbench.data.readers.matrix import training_rows
from optbench.data.readers.parquet import table_of_arrow
from optbench.data.rows import Column, Rows, Text, sparse_rows
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError

_PATIENCE_SECONDS = 10


def read_openml(spec: DatasetSpec, task: Task) -> Rows:
    import pyarrow as pa

    source = f"OpenML dataset {spec.openml}"
    fetched = _fetch(spec, source)
    if fetched.frame is None:
        return _sparse(fetched, spec, task, source)
    if spec.target is None:
        if len(fetched.target_names) != 1:
            raise InputError(f"{source} has no single default target. Set `target`.", "dataset.target")
        spec = spec.model_copy(update={"target": fetched.target_names[0]})
    table = table_of_arrow(pa.Table.from_pandas(fetched.frame, preserve_index=False), source)
    return type_tables([table], spec, task)[0]


def _fetch(spec: DatasetSpec, source: str) -> Any:
    from sklearn import datasets

    usual_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_PATIENCE_SECONDS)  # the fetcher has no timeout of its own
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error")
            return datasets.fetch_openml(data_id=spec.openml, as_frame="auto", n_retries=1, delay=0.01)
    except OSError as error:
        message = f"cannot download {source}: {error}. Check the network, or get the file and set `path`."
        raise InputError(message, "dataset.openml") from error
    except ValueError as error:
        raise InputError(f"cannot load {source}: {error} Check the id.", "dataset.openml") from error
    finally:
        socket.setdefaulttimeout(usual_timeout)


def _sparse(fetched: Any, spec: DatasetSpec, task: Task, source: str) -> Rows:
    if spec.categorical or spec.missing or spec.roles or spec.target not in (None, *fetched.target_names):
        message = "is sparse, so it takes no `target`, `weight`, `categorical`, `missing` or split column. Remove it."
        raise InputError(f"{source} {message}", "dataset")
    if len(fetched.target_names) != 1:
        raise InputError(f"{source} has no single default target. Download it, and set `path`.", "dataset.openml")
    if any(len(levels) > 2 for name, levels in (fetched.categories or {}).items() if name in fetched.feature_names):
        message = f"{source} is sparse and has categories, which would arrive as numbers."
        raise InputError(f"{message} Download its ARFF file, and set `path`.", "dataset.openml")
    is_text = fetched.target.dtype.kind in "OU"
    if is_text and task == "regression":
        raise InputError(f"the target of {source} is a class. Use linear_classifier.", "dataset.openml")
    target: Column = Text.of(fetched.target.tolist()) if is_text else fetched.target.astype(np.float64)
    matrix = fetched.data.tocsr().astype(np.float64)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    numbers = sparse_rows(matrix.data, matrix.indices, matrix.indptr, matrix.shape[1])
    return training_rows(Rows(tuple(fetched.feature_names), numbers, target), spec)
