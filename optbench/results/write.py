"""Write the tables of an experiment."""

from dataclasses import asdict
from pathlib import Path
from uuid import uuid4

import numpy as np
import xxhash

from optbench.results.csv import csv_text, write_plain_csv
from optbench.results.data_stamp import stamped
from optbench.results.folder import seal
from optbench.results.tables import TABLES, Results


def write_results(results: Results, staging: Path) -> None:
    """Call this last: it seals the folder, with whatever else has been written there."""
    for name in TABLES:
        if name == "curves":
            write_plain_csv(results.curves, staging / "curves.csv")
        elif name != "folds" or len(results.folds):
            (staging / f"{name}.csv").write_text(csv_text(getattr(results, name)), encoding="utf-8", newline="")
    np.savez(
        staging / "influences.npz",
        keys=np.array(list(results.influences), str),
        starts=np.cumsum([0, *map(len, results.influences.values())]),
        values=np.concatenate([np.empty(0), *results.influences.values()]),
    )
    if results.paths:
        np.savez(staging / "paths.npz", **results.paths)  # type: ignore[arg-type]
    (staging / "config.yaml").write_text(stamped(results.config, results.provenance.get("data", {})), encoding="utf-8")

    # A run that merely repeats the last one replaces it. Any other difference sends the last one to history/.
    digests = [problem.digest for problem in results.problems]
    numbers = results.metrics.drop(columns=["seconds", "machine"]).to_numpy().tolist()
    identity = xxhash.xxh3_128_hexdigest(repr((results.config, digests, numbers)).encode())
    problems = [asdict(problem) for problem in results.problems]
    names = {"name": results.name, "id": uuid4().hex, "identity": identity}
    seal(staging, results.provenance | names | {"problems": problems, "figures": results.figures})
