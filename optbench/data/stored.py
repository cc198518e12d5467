"""Prepared datasets in the cache: one file of raw arrays, which is memory-mapped, and an index to it."""

import json
import mmap
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from optbench.cache import appearing_whole, cache_limit, prune, recall, remember
from optbench.data.dataset import Dataset, Part, digest_of
from optbench.data.preparation import Preparation
from optbench.data.rows import sparse_rows

_ALIGNMENT = 64
_WORTH_MAPPING = 2**20  # bytes; a map holds a file open, and a sweep may have thousands of small datasets


def restore(shelf: Path, file_digests: Mapping[str, str]) -> Dataset | None:
    """None if nothing is stored there, or what is stored is cut short or damaged."""
    with suppress(OSError, ValueError):
        if index := recall(shelf / "index"):
            dataset = _opened(shelf, json.loads(index), file_digests)
            if digest_of(dataset.parts) == dataset.digest:
                return dataset
    return None


def store(shelf: Path, dataset: Dataset) -> Dataset:
    """Returns the stored copy, so that the original's memory is freed; or the original, if there is no room."""
    size = sum(array.nbytes for part in dataset.parts.values() for array in part.arrays.values())
    if size > cache_limit():
        return dataset
    with suppress(OSError, ValueError):
        # Plain writes fail with an error on a full disk, where writes through a map would kill the process.
        with appearing_whole(shelf / "arrays") as draft, draft.open("wb") as stream:
            parts = {name: _write_part(stream, part) for name, part in dataset.parts.items()}
        index = {
            "parts": parts,
            "classes": dataset.classes,
            "preparation": dataset.preparation.to_json(),
            "digest": dataset.digest,
            "summary": dataset.summary,
        }
        remember(shelf / "index", json.dumps(index).encode())
        prune(size)
        return _opened(shelf, index, dataset.file_digests)
    return dataset


def _write_part(stream: BinaryIO, part: Part) -> dict[str, Any]:
    places = {}
    for name, array in part.arrays.items():
        stream.write(bytes(-stream.tell() % _ALIGNMENT))
        places[name] = array.dtype.str, array.size, stream.tell()
        stream.write(array.data)
    return {"shape": part.X.shape, "places": places}


def _opened(shelf: Path, index: dict[str, Any], file_digests: Mapping[str, str]) -> Dataset:
    with (path := shelf / "arrays").open("rb") as stream:
        is_small = path.stat().st_size < _WORTH_MAPPING
        content = stream.read() if is_small else mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    parts = {name: _read_part(content, **each) for name, each in index["parts"].items()}
    return Dataset(
        train=parts["train"],
        validation=parts.get("validation"),
        test=parts.get("test"),
        classes=tuple(index["classes"]),
        preparation=Preparation.from_json(index["preparation"]),
        digest=index["digest"],
        file_digests=dict(file_digests),
        summary=tuple(index["summary"]),
    )


def _read_part(content: bytes | mmap.mmap, shape: list[int], places: dict[str, Any]) -> Part:
    arrays = {name: np.frombuffer(content, *place) for name, place in places.items()}
    if "X" in arrays:
        X = arrays["X"].reshape(shape)
    else:
        X = sparse_rows(arrays["data"], arrays["indices"], arrays["indptr"], shape[1])
    # Numba would compile each kernel again for read-only targets.
    return Part(X, arrays["y"].copy(), arrays["weights"].copy() if "weights" in arrays else None)
